/// XML as a stream of events, through libxml2. Nothing outside the text is ever read.
#ifndef POISE_BASE_XML_H
#define POISE_BASE_XML_H

#include "base/text.h"

typedef struct poise_xml poise_xml;

/// `what` names the text in errors. The bytes must outlive the reader.
poise_xml *poise_xml_open(poise_pool *pool, const char *bytes, size_t length, const char *what);
/// The same for text that a laxer parser will read too: what is not valid is passed over.
poise_xml *poise_xml_skim(poise_pool *pool, const char *text);
/// Of the present element.
int poise_xml_line(const poise_xml *xml);
/// How many elements hold the present one.
int poise_xml_depth(const poise_xml *xml);
/// Moves to the next element that is deeper than `depth`. False once the element at that depth has
/// ended; -1 stands for the document.
bool poise_xml_next(poise_xml *xml, int depth);
/// Names are compared without their prefixes.
bool poise_xml_is(const poise_xml *xml, const char *name);
/// "" if there is none. It holds until the reader is next used.
const char *poise_xml_attribute(poise_xml *xml, const char *name);
/// Adds the text inside the present element, and passes it.
void poise_xml_text(poise_xml *xml, poise_text *out);

#endif
