// Kernels as machine code, through asmjit. Values stay in the processor's registers, and the one
// that is next read latest gives way (Belady, 1966). Lanes are done a vector at a time, in loops
// short enough that the processor overlaps their rounds. What has no instruction is interpreted.
#include <math.h>
#include <new>
#include <stdlib.h>

#define _Noreturn [[noreturn]]
extern "C" {
#include "expr/native.h"
}

enum { LONGEST_LOOP = 40, LANE_BYTES = POISE_LANES * sizeof(double) };

#ifdef __aarch64__
#include "expr/native_arm.h"
#else
#include "expr/native_x86.h"
#endif

namespace
{

bool has_instruction(int op)
{
    return op <= POISE_OP_CHECK || (op >= POISE_OP_COPY && op <= POISE_OP_MASKED);
}

class Writer
{
  public:
    Writer(CodeHolder &code, const poise_kernel *given, const poise_plan *planned)
        : cpu(code, given->lanes), kernel(given), plan(planned)
    {
    }

    void write_function()
    {
        cpu.enter();
        for (int first = 0; first < kernel->length; first = end) {
            const bool native = has_instruction(kernel->operations[first].op);
            for (end = first + 1; end < kernel->length &&
                                  has_instruction(kernel->operations[end].op) == native &&
                                  !(kernel->lanes && end - first == LONGEST_LOOP);)
                end++;
            if (native)
                write_stretch(first);
            else
                cpu.interpret(kernel->operations + first, kernel->operations + end);
        }
        cpu.leave();
    }

  private:
    struct Holder {
        int value = -1, next = 0; ///< The kernel's register that it holds, and its next reader.
        bool unsaved = false;
    };

    enum { HELD = Processor::HELD };

    Processor cpu;
    const poise_kernel *kernel;
    const poise_plan *plan;
    Holder held[HELD];
    int end = 0; ///< Of the present stretch.

    void give_up(int id)
    {
        if (held[id].unsaved && held[id].next != POISE_NEVER_READ)
            cpu.store(id, held[id].value);
        held[id] = Holder();
    }

    int take(int value, int next)
    {
        int best = 0;
        for (int id = 0; id < HELD && held[best].value >= 0; id++)
            best = held[id].value < 0 || held[id].next > held[best].next ? id : best;
        give_up(best);
        held[best].value = value;
        held[best].next = next;
        return best;
    }

    int find(int value) const
    {
        int id = HELD - 1;
        while (id >= 0 && held[id].value != value)
            id--;
        return id;
    }

    void write_operation(int at)
    {
        const poise_operation &o = kernel->operations[at];
        const int operands[] = {o.a, o.b, o.c}, *next = plan[at].next;
        int ids[3] = {0, 0, 0};
        for (int k = 0; k < plan[at].operands; k++) {
            if ((ids[k] = find(operands[k])) < 0)
                cpu.load(ids[k] = take(operands[k], at), operands[k]);
        }
        for (int k = 0; k < plan[at].operands; k++)
            held[ids[k]].next = next[k + 1];
        if (find(o.out) >= 0)
            held[find(o.out)] = Holder();
        // Each recipe writes its result last, so that may take an operand's place.
        const int out = take(o.out, next[0]);
        held[out].unsaved = true;
        cpu.recipe(o.op, out, ids);
    }

    void write_stretch(int first)
    {
        cpu.begin_stretch();
        for (int at = first; at < end; at++)
            write_operation(at);
        for (int id = 0; id < HELD; id++)
            give_up(id);
        cpu.end_stretch();
    }
};

/// It is never destroyed, since a thread may still be running its code as the process ends.
JitRuntime &runtime()
{
    alignas(JitRuntime) static char room[sizeof(JitRuntime)];
    static JitRuntime *const made = new (room) JitRuntime();
    return *made;
}

/// Notes that an instruction was left out, as it is when memory runs out.
struct Errors : ErrorHandler {
    bool any = false;
    void handleError(Error, const char *, BaseEmitter *) override
    {
        any = true;
    }
};

} // namespace

#ifndef _WIN32
// Debian's archive has these two in a file that reads `stderr` in a way that no shared library may.
const char *asmjit::DebugUtils::errorAsString(Error) noexcept
{
    return "";
}

void asmjit::DebugUtils::assertionFailed(const char *, int, const char *) noexcept
{
    abort();
}
#endif

void *poise_assemble(const poise_kernel *kernel, const poise_plan *plan)
{
    CodeHolder code;
    Errors errors;
    void *function = nullptr;
    if (!Processor::is_able() || code.init(runtime().environment()) != kErrorOk)
        return nullptr;
    code.setErrorHandler(&errors);
    Writer(code, kernel, plan).write_function();
    return !errors.any && runtime().add(&function, &code) == kErrorOk ? function : nullptr;
}

void poise_release_native(void *code)
{
    runtime().release(code);
}
