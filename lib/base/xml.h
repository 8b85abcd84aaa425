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

/// An element. Names are without their prefixes.
typedef struct poise_xml_node {
    const char *name, *text; ///< The text is its own, without its children's.
    bool prefixed;
    const char **attributes; ///< Each name is followed by its value.
    int attribute_count, line;
    struct poise_xml_node *first, *next;
} poise_xml_node;

#define POISE_XML_CHILDREN(child, node)                                                            \
    for (const poise_xml_node *child = (node) ? (node)->first : NULL; child; child = child->next)

/// The root of decoded text, whatever encoding that declares. A prefix need not be declared.
const poise_xml_node *poise_xml_tree(poise_pool *pool, const char *text);
/// The first of that name, or NULL. Accepts a NULL node.
const poise_xml_node *poise_xml_child(const poise_xml_node *node, const char *name);
/// The value of an attribute, or "". Accepts a NULL node.
const char *poise_xml_value(const poise_xml_node *node, const char *name);

#endif
