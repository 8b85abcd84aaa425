// What MuJoCo's URDF reader would crash on, drop or assume without a word.
#include "base/names.h"
#include "base/xml.h"
#include "rig/rig.h"

#include <strings.h>

typedef struct robot {
    poise_pool *pool, *scratch;
    poise_rig *rig;
    poise_xml *xml;
    const char **links;
    int link_count;
    poise_names children;
    bool floats;
} robot;

static const char *attribute(const robot *r, const char *name)
{
    return poise_format(r->scratch, "%s", poise_xml_attribute(r->xml, name));
}

static void check_type(const robot *r, const char *name, const char *type)
{
    static const char *const types[] = {"revolute", "continuous", "prismatic", "fixed",
                                        "floating", "planar",     "spherical"};
    const poise_span where = {poise_xml_line(r->xml), 1, 0};
    poise_guess guess = {.typed = type};
    if (strcmp(type, "spherical") == 0 && !poise_mujoco_has_urdf_balls())
        poise_fail(POISE_BAD_INPUT, where, "the joint '%s' is spherical, which needs MuJoCo 3; %s",
                   name, POISE_NEWER_MUJOCO);
    for (int k = 0; k < POISE_COUNT(types); k++) {
        if (strcmp(type, types[k]) == 0)
            return;
        poise_guess_offer(&guess, types[k]);
    }
    poise_fail(
        POISE_BAD_INPUT, where, "the joint '%s' has the unknown type '%s'%s", name, type,
        guess.best
            ? poise_guess_hint(r->scratch, &guess)
            : "; there are revolute, continuous, prismatic, fixed, floating, planar and spherical");
}

static void read_joint(robot *r)
{
    const char *name = attribute(r, "name"), *type = attribute(r, "type");
    check_type(r, name, type);
    r->floats |= strcmp(type, "floating") == 0;
    while (poise_xml_next(r->xml, 1)) {
        if (poise_xml_is(r->xml, "child"))
            poise_names_set(&r->children, attribute(r, "link"), 1);
        if (poise_xml_is(r->xml, "mimic"))
            poise_leave_out(r->pool, r->rig, "the mimic of '%s' (it moves on its own)", name);
    }
}

static const char *quoted(poise_pool *pool, const char *name)
{
    poise_text *text = poise_text_new(pool);
    for (; *name; name++)
        poise_putf(text, strchr("&<\"", *name) ? "&#%d;" : "%c", *name);
    return text->data;
}

static char *with_free_root(const robot *r, const char *text, const char *root)
{
    const char *end = NULL;
    for (const char *at = text; (at = strstr(at, "</robot")); at++)
        end = at;
    if (!end)
        POISE_REFUSE("the file ends before its </robot>");
    return poise_format(
        r->pool,
        "%.*s<link name=\"world\"/><joint name=\"free root\" type=\"floating\"><parent "
        "link=\"world\"/><child link=\"%s\"/></joint>%s",
        (int)(end - text), text, quoted(r->scratch, root), end);
}

bool poise_is_urdf(const char *text)
{
    POISE_SCRATCH(scratch);
    poise_xml *xml = poise_xml_skim(scratch, text);
    return poise_xml_next(xml, -1) && poise_xml_is(xml, "robot");
}

const char *poise_prepare_urdf(poise_pool *pool, poise_rig *rig, const char *text)
{
    POISE_SCRATCH(scratch);
    robot r = {pool, scratch, rig, poise_xml_skim(scratch, text), .children = {scratch}};
    while (poise_xml_next(r.xml, -1)) {
        if (poise_xml_depth(r.xml) == 1 && poise_xml_is(r.xml, "link"))
            POISE_PUSH(scratch, r.links, r.link_count, attribute(&r, "name"));
        else if (poise_xml_depth(r.xml) == 1 && poise_xml_is(r.xml, "joint"))
            read_joint(&r);
        else
            rig->sets_step |= poise_xml_depth(r.xml) == 2 && poise_xml_is(r.xml, "option");
    }
    const char *root = "world";
    for (int k = 0; k < r.link_count; k++)
        root = poise_names_get(&r.children, r.links[k]) < 0 ? r.links[k] : root;
    const bool silent = !r.floats && strcmp(root, "world") != 0;
    if (!silent && rig->options.root == (r.floats ? POISE_ROOT_FIXED : POISE_ROOT_FREE))
        POISE_REFUSE(
            r.floats ? "--root fixed contradicts the file's floating joint; make that joint fixed"
                     : "--root free contradicts the file's link 'world'; make its joint floating");
    rig->welded = silent && !rig->options.root;
    char *out = silent && rig->options.root == POISE_ROOT_FREE ? with_free_root(&r, text, root)
                                                               : poise_format(pool, "%s", text);
    // MuJoCo reads no COLLADA. Under a name that it knows, such a mesh is merely missing.
    for (char *at = out; (at = strchr(at, '.')); at++)
        if (strncasecmp(at, ".dae", 4) == 0 && (at[4] == '"' || at[4] == '\''))
            for (int k = 0; k < 4; k++)
                at[k] = ".msh"[k];
    return out;
}
