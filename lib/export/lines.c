// The line of a delay, as a ring inside the state, so that a copy of the state is a whole snapshot.
#include "export/export.h"

/// In C#, each place of a ring is a field.
enum { MOST_CSHARP_FRAMES = 2000 };

static int frames_of(const poise_coder *c, int delay)
{
    const poise_system *s = c->program->system;
    return (int)poise_delay_frames(&s->delays[delay], s->dt);
}

void poise_write_line_types(poise_coder *c)
{
    for (int k = 0; k < c->program->system->delay_count && c->csharp; k++) {
        if (frames_of(c, k) > MOST_CSHARP_FRAMES)
            POISE_REFUSE("a delay of %d frames is too long to export as C#: the limit is %d",
                         frames_of(c, k), MOST_CSHARP_FRAMES);
        if (frames_of(c, k) > 1)
            poise_write_csharp_array(c, WORDS("public struct %s_%s", c->prefix, c->lines[k]),
                                     c->real, frames_of(c, k));
    }
}

void poise_write_line_fields(poise_coder *c)
{
    const poise_system *s = c->program->system;
    for (int k = 0; k < s->delay_count; k++) {
        const int frames = frames_of(c, k);
        poise_code_line(c, "// %s lags by %d frame%s. To change that, export again.",
                        c->fields[s->delays[k].state], frames, frames == 1 ? "" : "s");
        if (frames > 1 && c->csharp)
            poise_code_line(c, "public %s_%s %s;", c->prefix, c->lines[k], c->lines[k]);
        else if (frames > 1)
            poise_code_line(c, "%s %s[%d];", c->real, c->lines[k], frames);
    }
}

void poise_write_line_statement(poise_coder *c, const poise_stmt *s)
{
    const poise_program *p = c->program;
    const int frames = frames_of(c, s->number);
    const char *line = WORDS("s%s%s", c->member, c->lines[s->number]), *frame = c->places[p->frame],
               *state = c->places[p->system->delays[s->number].state];
    if (frames > 1 && s->kind == POISE_FILL_LINE && c->js) {
        poise_code_line(c, "%s = new Float64Array(%d).fill(%s);", line, frames, state);
    } else if (frames > 1 && s->kind == POISE_FILL_LINE) {
        const char *k = poise_safe_local(c, "place");
        poise_code_line(c, "for (int %s = 0; %s < %d; %s++) %s[%s] = %s;", k, k, frames, k, line, k,
                        state);
    } else if (frames > 1) {
        poise_code_line(c, "%s[%s(%s %% %d)] = %s;", line, c->js ? "" : "(int)", frame, frames,
                        state);
        poise_code_line(c, "%s = %s[%s((%s + 1) %% %d)];", state, line, c->js ? "" : "(int)", frame,
                        frames);
    }
}
