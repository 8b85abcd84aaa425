#include "base/xml.h"

#include "base/library.h"

#include <libxml/xmlreader.h>
#include <stdio.h>
#include <string.h>

// clang-format off
#define SYMBOLS(X) \
    X(xmlFreeTextReader) X(xmlGetLineNo) X(xmlInitParser) X(xmlReaderForMemory) \
    X(xmlTextReaderConstLocalName) X(xmlTextReaderConstValue) X(xmlTextReaderCurrentNode) \
    X(xmlTextReaderDepth) X(xmlTextReaderIsEmptyElement) X(xmlTextReaderIsNamespaceDecl) \
    X(xmlTextReaderMoveToElement) X(xmlTextReaderMoveToNextAttribute) X(xmlTextReaderNodeType) \
    X(xmlReadMemory) X(xmlReaderWalker) X(xmlFreeDoc) X(xmlTextReaderConstName) \
    X(xmlTextReaderLocatorLineNumber) \
    X(xmlTextReaderRead) X(xmlTextReaderSetErrorHandler)
// clang-format on
static void prepare(void);
POISE_LIBRARY(xml2, POISE_XML2, SYMBOLS, prepare);

enum { FLAGS = XML_PARSE_NONET | XML_PARSE_BIG_LINES };

static void prepare(void)
{
    xml2.xmlInitParser();
}

struct poise_xml {
    xmlTextReaderPtr reader;
    const char *what; ///< NULL if it is only skimmed.
    poise_text *value;
    char trouble[200];
    int trouble_line;
    bool whole_file; ///< Its lines are those of the file that an error will name.
};

static void release(void *reader)
{
    xml2.xmlFreeTextReader(reader);
}

static void note_trouble(void *context, const char *message, xmlParserSeverities severity,
                         xmlTextReaderLocatorPtr locator)
{
    poise_xml *xml = context;
    // A prefix that is not declared is reported too, but does not stop the reader.
    if (severity != XML_PARSER_SEVERITY_ERROR || *xml->trouble ||
        strstr(message, "Namespace prefix"))
        return;
    snprintf(xml->trouble, sizeof xml->trouble, "%.*s", (int)strcspn(message, "\n"), message);
    xml->trouble_line = xml->whole_file ? xml2.xmlTextReaderLocatorLineNumber(locator) : 0;
}

static poise_xml *new_xml(poise_pool *pool, xmlTextReaderPtr reader, const char *what)
{
    poise_xml *xml = POISE_NEW(pool, poise_xml, 1);
    *xml = (poise_xml){reader, what, poise_text_new(pool)};
    return xml;
}

static poise_xml *open_as(poise_pool *pool, const char *bytes, size_t length, const char *what,
                          int flags)
{
    poise_library_need(&xml2_library);
    poise_xml *xml = new_xml(
        pool,
        poise_own(pool, xml2.xmlReaderForMemory(bytes, (int)length, NULL, NULL, flags), release),
        what);
    xml2.xmlTextReaderSetErrorHandler(xml->reader, note_trouble, xml);
    return xml;
}

poise_xml *poise_xml_open(poise_pool *pool, const char *bytes, size_t length, const char *what)
{
    return open_as(pool, bytes, length, what, FLAGS);
}

static void free_document(void *document)
{
    xml2.xmlFreeDoc(document);
}

poise_xml *poise_xml_skim(poise_pool *pool, const char *text)
{
    poise_library_need(&xml2_library);
    xmlDocPtr document = xml2.xmlReadMemory(text, (int)strlen(text), NULL, "UTF-8",
                                            FLAGS | XML_PARSE_RECOVER | XML_PARSE_IGNORE_ENC |
                                                XML_PARSE_NOERROR | XML_PARSE_NOWARNING);
    if (!document)
        POISE_REFUSE("the file is not XML");
    poise_own(pool, document, free_document);
    return new_xml(pool, poise_own(pool, xml2.xmlReaderWalker(document), release), NULL);
}

int poise_xml_line(const poise_xml *xml)
{
    return (int)xml2.xmlGetLineNo(xml2.xmlTextReaderCurrentNode(xml->reader));
}

/// The type of the next node, or XML_READER_TYPE_NONE at the end.
static int advance(poise_xml *xml)
{
    const int status = xml2.xmlTextReaderRead(xml->reader),
              type = status > 0 ? xml2.xmlTextReaderNodeType(xml->reader) : XML_READER_TYPE_NONE;
    if (status < 0 && xml->what)
        poise_fail(POISE_BAD_INPUT, (poise_span){xml->trouble_line, 1, 1},
                   "%s is not valid XML: %s", xml->what, xml->trouble);
    if (type == XML_READER_TYPE_DOCUMENT_TYPE && xml->what)
        POISE_REFUSE("%s has a DOCTYPE, and entities are never read", xml->what);
    return type;
}

int poise_xml_depth(const poise_xml *xml)
{
    return xml2.xmlTextReaderDepth(xml->reader);
}

/// The type of the next node inside the element at that depth.
static int advance_inside(poise_xml *xml, int depth)
{
    if (poise_xml_depth(xml) == depth && xml2.xmlTextReaderIsEmptyElement(xml->reader) == 1)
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
    const char *own = (const char *)xml2.xmlTextReaderConstLocalName(xml->reader);
    return own && strcmp(own, name) == 0;
}

const char *poise_xml_attribute(poise_xml *xml, const char *name)
{
    poise_text_clear(xml->value);
    while (xml2.xmlTextReaderMoveToNextAttribute(xml->reader) == 1)
        if (poise_xml_is(xml, name) && xml2.xmlTextReaderIsNamespaceDecl(xml->reader) != 1)
            poise_put(xml->value, (const char *)xml2.xmlTextReaderConstValue(xml->reader));
    xml2.xmlTextReaderMoveToElement(xml->reader);
    return xml->value->data;
}

static bool is_text(int type)
{
    return type == XML_READER_TYPE_TEXT || type == XML_READER_TYPE_CDATA ||
           type == XML_READER_TYPE_SIGNIFICANT_WHITESPACE || type == XML_READER_TYPE_WHITESPACE;
}

void poise_xml_text(poise_xml *xml, poise_text *out)
{
    const int depth = poise_xml_depth(xml);
    for (int type; (type = advance_inside(xml, depth));)
        if (is_text(type))
            poise_put(out, (const char *)xml2.xmlTextReaderConstValue(xml->reader));
}

static const char *bare_name(poise_pool *pool, const poise_xml *xml, bool *prefixed)
{
    const char *name = (const char *)xml2.xmlTextReaderConstName(xml->reader);
    const char *colon = strrchr(name, ':');
    *prefixed = colon;
    return poise_format(pool, "%s", colon ? colon + 1 : name);
}

/// libxml2 refuses more than 256 levels, which bounds this recursion.
static poise_xml_node *read_node(poise_pool *pool, poise_xml *xml)
{
    poise_xml_node *node = POISE_NEW(pool, poise_xml_node, 1), **end = &node->first;
    node->name = bare_name(pool, xml, &node->prefixed);
    node->line = poise_xml_line(xml);
    for (bool prefixed; xml2.xmlTextReaderMoveToNextAttribute(xml->reader) == 1;) {
        const char *value = (const char *)xml2.xmlTextReaderConstValue(xml->reader);
        value = poise_format(pool, "%s", value ? value : "");
        POISE_PUSH(pool, node->attributes, node->attribute_count, bare_name(pool, xml, &prefixed));
        POISE_PUSH(pool, node->attributes, node->attribute_count, value);
    }
    xml2.xmlTextReaderMoveToElement(xml->reader);
    poise_text *text = NULL;
    const int depth = poise_xml_depth(xml);
    for (int type; (type = advance_inside(xml, depth));) {
        if (type == XML_READER_TYPE_ELEMENT) {
            *end = read_node(pool, xml);
            end = &(*end)->next;
        } else if (is_text(type)) {
            text = text ? text : poise_text_new(pool);
            poise_put(text, (const char *)xml2.xmlTextReaderConstValue(xml->reader));
        }
    }
    node->text = text ? text->data : "";
    return node;
}

const poise_xml_node *poise_xml_tree(poise_pool *pool, const char *text)
{
    POISE_SCRATCH(scratch);
    poise_xml *xml = open_as(scratch, text, strlen(text), "the file", FLAGS | XML_PARSE_IGNORE_ENC);
    xml->whole_file = true;
    if (!poise_xml_next(xml, -1))
        POISE_REFUSE("the file is not XML");
    const poise_xml_node *root = read_node(pool, xml);
    while (advance(xml))
        continue;
    return root;
}

const poise_xml_node *poise_xml_child(const poise_xml_node *node, const char *name)
{
    POISE_XML_CHILDREN (child, node)
        if (strcmp(child->name, name) == 0)
            return child;
    return NULL;
}

const char *poise_xml_value(const poise_xml_node *node, const char *name)
{
    for (int k = 0; node && k < node->attribute_count; k += 2)
        if (strcmp(node->attributes[k], name) == 0)
            return node->attributes[k + 1];
    return "";
}
