#include "base/xml.h"

#include <libxml/xmlreader.h>
#include <stdio.h>
#include <string.h>

struct poise_xml {
    xmlTextReaderPtr reader;
    const char *what;
    poise_text *value;
    char trouble[200];
};

static void release(void *reader)
{
    xmlFreeTextReader(reader);
}

static void note_trouble(void *context, const char *message, xmlParserSeverities severity,
                         xmlTextReaderLocatorPtr locator)
{
    poise_xml *xml = context;
    (void)locator;
    if (severity == XML_PARSER_SEVERITY_ERROR && !*xml->trouble)
        snprintf(xml->trouble, sizeof xml->trouble, "%.*s", (int)strcspn(message, "\n"), message);
}

poise_xml *poise_xml_open(poise_pool *pool, const char *bytes, size_t length, const char *what)
{
    poise_xml *xml = POISE_NEW(pool, poise_xml, 1);
    xmlInitParser();
    *xml = (poise_xml){
        poise_own(pool, xmlReaderForMemory(bytes, (int)length, NULL, NULL, XML_PARSE_NONET),
                  release),
        what, poise_text_new(pool)};
    xmlTextReaderSetErrorHandler(xml->reader, note_trouble, xml);
    return xml;
}

/// The type of the next node, or XML_READER_TYPE_NONE at the end.
static int advance(poise_xml *xml)
{
    const int status = xmlTextReaderRead(xml->reader),
              type = status > 0 ? xmlTextReaderNodeType(xml->reader) : XML_READER_TYPE_NONE;
    if (status < 0)
        POISE_REFUSE("%s is not valid XML: %s", xml->what, xml->trouble);
    if (type == XML_READER_TYPE_DOCUMENT_TYPE)
        POISE_REFUSE("%s has a DOCTYPE, and entities are never read", xml->what);
    return type;
}

int poise_xml_depth(const poise_xml *xml)
{
    return xmlTextReaderDepth(xml->reader);
}

/// The type of the next node inside the element at that depth.
static int advance_inside(poise_xml *xml, int depth)
{
    if (poise_xml_depth(xml) == depth && xmlTextReaderIsEmptyElement(xml->reader) == 1)
        return XML_READER_TYPE_NONE;
    const int type = advance(xml);
    return poise_xml_depth(xml) > depth ? type : XML_READER_TYPE_NONE;
}

bool poise_xml_next(poise_xml *xml, int depth)
{
    int type;
    while ((type = advance_inside(xml, depth)) && type != XML_READER_TYPE_ELEMENT)
        continue;
    return type;
}

bool poise_xml_is(const poise_xml *xml, const char *name)
{
    const char *own = (const char *)xmlTextReaderConstLocalName(xml->reader);
    return own && strcmp(own, name) == 0;
}

const char *poise_xml_attribute(poise_xml *xml, const char *name)
{
    poise_text_clear(xml->value);
    while (xmlTextReaderMoveToNextAttribute(xml->reader) == 1)
        if (poise_xml_is(xml, name) && xmlTextReaderIsNamespaceDecl(xml->reader) != 1)
            poise_put(xml->value, (const char *)xmlTextReaderConstValue(xml->reader));
    xmlTextReaderMoveToElement(xml->reader);
    return xml->value->data;
}

void poise_xml_text(poise_xml *xml, poise_text *out)
{
    const int depth = poise_xml_depth(xml);
    for (int type; (type = advance_inside(xml, depth));)
        if (type == XML_READER_TYPE_TEXT || type == XML_READER_TYPE_CDATA ||
            type == XML_READER_TYPE_SIGNIFICANT_WHITESPACE || type == XML_READER_TYPE_WHITESPACE)
            poise_put(out, (const char *)xmlTextReaderConstValue(xml->reader));
}
