// Identifiers that are safe in C, C++ and C#. A field's name is part of the exported interface, so
// a word is never added to `reserved`.
#include "export/export.h"

#include "base/unicode.h"
#include "poise/report.h"

#include <ctype.h>
#include <string.h>

static const char *const reserved =
    " abstract alignas alignof and as asm auto base bool break byte case catch char checked class "
    "const constexpr continue decimal default delegate delete do double else enum"
    " event explicit export extern false finally fixed float for foreach friend goto if implicit "
    "in inline int interface internal is lock long mutable namespace new not null"
    " nullptr object operator or out override params private protected public readonly ref "
    "register restrict return sbyte sealed short signed sizeof stackalloc static string"
    " struct switch template this throw true try typedef typename typeof uint ulong unchecked "
    "union unsafe unsigned ushort using virtual void volatile while xor linux unix"
    " NAN INFINITY NULL HUGE_VAL errno sqrt fabs floor round pow exp log log2 log10 sin cos tan "
    "asin acos atan atan2 sinh cosh tanh hypot"
    " s p t dt rate trial slope later frame stopped leftover quiet next chain Math State Params "
    "System Equals ToString ";

static const char *const cpp_keywords =
    " and_eq bitand bitor char16_t char32_t compl const_cast decltype dynamic_cast noexcept not_eq"
    " or_eq reinterpret_cast static_assert static_cast thread_local typeid wchar_t xor_eq ";
static const char *const cpp20_keywords =
    " char8_t co_await co_return co_yield concept consteval constinit requires ";

/// Of windows.h and the C library, beside those in capitals. `#` stands for a number.
static const char *const macros =
    " near far small hyper pascal cdecl environ stdin stdout stderr complex imaginary I noreturn"
    " h_addr h_errno s_addr s_host s_net s_imp s_impno s_lh exception_code exception_info"
    " abnormal_termination chx# cmb# ctl# edt# frm# grp# ico# lst# psh# rad# rct# scr# stc# ";

static const char *const js_words = " arguments await debugger eval extends function implements "
                                    "import instanceof let package super var with yield"
                                    " undefined NaN Infinity BigInt Number Float64Array globalThis "
                                    "module exports require window self top"
                                    " document location ";

/// The classes of UnityEngine that a model is likely to be named after.
static const char *const unity_classes[] = {"Animation",     "Animator",    "Application",
                                            "Avatar",        "Behaviour",   "Bounds",
                                            "Cache",         "Camera",      "Canvas",
                                            "Cloth",         "Collider",    "Collision",
                                            "Color",         "Compass",     "Component",
                                            "Cursor",        "Debug",       "Display",
                                            "Event",         "Flare",       "Font",
                                            "Gizmos",        "Gradient",    "Graphics",
                                            "Grid",          "Gyroscope",   "Input",
                                            "Joint",         "Keyframe",    "Light",
                                            "Logger",        "Material",    "Mathf",
                                            "Mesh",          "Microphone",  "Motion",
                                            "Object",        "Physics",     "Physics2D",
                                            "Ping",          "Plane",       "Pose",
                                            "Projector",     "Quaternion",  "Random",
                                            "Ray",           "Rect",        "Renderer",
                                            "Resolution",    "Resources",   "Rigidbody",
                                            "Screen",        "Shader",      "Skybox",
                                            "Social",        "Space",       "Sprite",
                                            "Terrain",       "Texture",     "Time",
                                            "Touch",         "Transform",   "Tree",
                                            "Vector2",       "Vector3",     "Vector4",
                                            "WindZone",      "GameObject",  "CharacterController",
                                            "HingeJoint",    "SpringJoint", "ParticleSystem",
                                            "WheelCollider", "AudioSource"};

static bool is_among(const char *words, const char *name)
{
    const size_t length = strlen(name);
    for (const char *at = words; *name && (at = strstr(at + 1, name));)
        if (at[-1] == ' ' && at[length] == ' ')
            return true;
    return false;
}

const char *poise_unity_class(const char *name)
{
    for (int k = 0; k < POISE_COUNT(unity_classes); k++)
        if (toupper((unsigned char)*name) == *unity_classes[k] &&
            strcmp(name + 1, unity_classes[k] + 1) == 0)
            return unity_classes[k];
    return NULL;
}

const char *poise_clash_test(poise_coder *c, const char *name)
{
    const bool shouts = name[1] && !name[strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")] &&
                        !poise_ends_with(name, "_");
    const char *stem = WORDS("%.*s#", (int)strcspn(name, "123456789"), name);
    return c->csharp || c->js               ? NULL
           : is_among(cpp_keywords, name)   ? "defined(__cplusplus)"
           : is_among(cpp20_keywords, name) ? "defined(__cpp_concepts) || defined(__cpp_char8_t)"
           : shouts || is_among(macros, name) ||
                   (strlen(stem) <= strlen(name) && is_among(macros, stem))
               ? WORDS("defined(%s)", name)
               : NULL;
}

void poise_check_namespace(const char *name)
{
    POISE_SCRATCH(scratch);
    for (const char *at = name;; at++) {
        const char *part = poise_substring(scratch, at, strcspn(at, "."));
        poise_coder coder = {.pool = scratch, .taken = {.pool = scratch}};
        if (strcmp(part, poise_safe_name(&coder, part)) != 0)
            POISE_REFUSE("'%s' cannot be a namespace: it takes names joined by dots, such as "
                         "Studio.Motion, and '%s' is not a free name",
                         name, part);
        at += strlen(part);
        if (!*at)
            return;
    }
}

void poise_forget_names(poise_coder *c)
{
    c->taken = (poise_names){.pool = c->pool};
}

const char *poise_safe_name(poise_coder *c, const char *name)
{
    poise_text *safe = poise_text_new(c->pool);
    poise_put(safe, isdigit((unsigned char)*name) || *name == '_' || strncmp(name, "M_", 2) == 0 ||
                            strncmp(name, "FP_", 3) == 0 || !*name
                        ? "x"
                        : "");
    for (const char *at = name; *at;) {
        const char *from = at;
        uint32_t letter = poise_next_character(&at);
        // Latin, Greek, Cyrillic, kana and Han letters are identifiers in both languages.
        if (letter < 0x80 ? isalnum((int)letter)
                          : (letter >= 0xc0 && letter < 0x250) ||
                                (letter >= 0x391 && letter < 0x482 && letter != 0x3f6) ||
                                (letter >= 0x3041 && letter <= 0x3093) ||
                                (letter >= 0x4e00 && letter <= 0x9fa5))
            poise_put_bytes(safe, from, (size_t)(at - from));
        else if (letter != ']')
            poise_putf(safe, letter >= 0x80 ? "u%X" : letter == '\'' ? "_rate" : "_", letter);
    }
    size_t stem = safe->length;
    for (int copy = 1;
         is_among(reserved, safe->data) || poise_names_get(&c->taken, safe->data) >= 0; copy++) {
        int last =
            poise_names_get(&c->taken, poise_format(c->pool, "#%.*s", (int)stem, safe->data));
        copy = copy > last ? copy : last + 1;
        safe->length = stem;
        poise_names_set(&c->taken, poise_format(c->pool, "#%.*s", (int)stem, safe->data), copy);
        poise_putf(safe, copy > 1 ? "_%d" : "_", copy);
    }
    poise_names_set(&c->taken, safe->data, 1);
    return safe->data;
}

const char *poise_safe_local(poise_coder *c, const char *name)
{
    const bool taken = c->js ? is_among(js_words, name) : poise_clash_test(c, name) != NULL;
    return poise_safe_name(c, taken ? WORDS("%s_", name) : name);
}
