// Every call to asmjit: kernels as x86-64 with AVX or AVX-512. Values stay in the processor's
// registers, and the one that is next read latest gives way (Belady, 1966). Lanes are done a vector
// at a time, in loops short enough that the processor overlaps their rounds. What has no
// instruction is interpreted.
#include <asmjit/x86.h>
#include <math.h>
#include <new>
#include <stdlib.h>

#define _Noreturn [[noreturn]]
extern "C" {
#include "expr/native.h"
}

namespace
{

using namespace asmjit;
namespace Inst = x86::Inst;

enum { HELD = 13, LONGEST_LOOP = 40, LANE_BYTES = POISE_LANES * sizeof(double), VECTOR_BYTES = 64 };
enum Comparison { EQUAL = 0, LESS = 1, AT_MOST = 2, UNORDERED = 3, UNEQUAL = 4 };
enum Rounding { DOWN = 9, TOWARD_ZERO = 11 };
enum Constant { ZERO, ONE, SIGN, UNDER_HALF, NOT_A_NUMBER };

#define EIGHT(x) x, x, x, x, x, x, x, x
alignas(VECTOR_BYTES) const double constants[][8] = {
    {EIGHT(0)}, {EIGHT(1)}, {EIGHT(-0.0)}, {EIGHT(0.49999999999999994)}, {EIGHT(NAN)}};

// A call leaves these alone, on every system.
const x86::Gp bank_list = x86::rbx, constant_list = x86::rbp,
              banks[POISE_BANKS] = {x86::r12, x86::r13, x86::r14};
const x86::Gp lane = x86::rax;

bool has_instruction(int op)
{
    return op <= POISE_OP_CHECK || (op >= POISE_OP_COPY && op <= POISE_OP_MASKED);
}

class Writer
{
  public:
    Writer(CodeHolder &code, const poise_kernel *given, const poise_plan *planned)
        : as(&code), kernel(given), plan(planned),
          wide(given->lanes && __builtin_cpu_supports("avx512dq"))
    {
    }

    void write_function(const Environment &environment)
    {
        FuncDetail detail;
        FuncFrame frame;
        detail.init(FuncSignatureT<void, void *, void *, void *>(), environment);
        frame.init(detail);
        frame.addDirtyRegs(bank_list, constant_list, banks[0], banks[1], banks[2]);
        frame.setDirtyRegs(RegGroup::kVec, 0xffff);
        frame.setFuncCalls();
        frame.setCallStackSize(VECTOR_BYTES);
        frame.setAvxEnabled();
        frame.finalize();
        as.emitProlog(frame);
        as.mov(bank_list, x86::gpq(detail.arg(0).regId()));
        as.mov(constant_list, imm(constants));
        for (int bank = 0; bank < (kernel->lanes ? POISE_BANKS : 1); bank++)
            as.mov(banks[bank], x86::ptr(bank_list, bank * (int)sizeof(void *)));
        for (int first = 0; first < kernel->length; first = end) {
            const bool native = has_instruction(kernel->operations[first].op);
            for (end = first + 1; end < kernel->length &&
                                  has_instruction(kernel->operations[end].op) == native &&
                                  !(kernel->lanes && end - first == LONGEST_LOOP);)
                end++;
            if (native)
                write_stretch(first);
            else
                write_call(first, detail);
        }
        as.emitEpilog(frame);
    }

  private:
    struct Holder {
        int value = -1, next = 0; ///< The kernel's register that it holds, and its next reader.
        bool unsaved = false;
    };

    x86::Assembler as;
    const poise_kernel *kernel;
    const poise_plan *plan;
    const bool wide;
    Holder held[HELD];
    int end = 0; ///< Of the present stretch.

    x86::Vec vector(int id) const
    {
        return wide            ? x86::Vec(x86::zmm(id))
               : kernel->lanes ? x86::Vec(x86::ymm(id))
                               : x86::Vec(x86::xmm(id));
    }

    x86::Mem home(int value) const
    {
        const x86::Gp &bank = banks[value / POISE_BANK_SIZE];
        return kernel->lanes ? x86::ptr(bank, lane, 0, value % POISE_BANK_SIZE * LANE_BYTES)
                             : x86::ptr(bank, value * (int)sizeof(double));
    }

    static x86::Mem constant(Constant which)
    {
        return x86::ptr(constant_list, which * VECTOR_BYTES);
    }

    template <typename... Operands> void emit(InstId one, InstId four, const Operands &...operands)
    {
        as.emit(kernel->lanes ? four : one, operands...);
    }

#define EMIT(name, ...) emit(Inst::kIdV##name##sd, Inst::kIdV##name##pd, __VA_ARGS__)
#define PACKED(name, ...) as.emit(Inst::kIdV##name, __VA_ARGS__)

    void give_up(int id)
    {
        if (held[id].unsaved && held[id].next != POISE_NEVER_READ)
            emit(Inst::kIdVmovsd, Inst::kIdVmovupd, home(held[id].value), vector(id));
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
                emit(Inst::kIdVmovsd, Inst::kIdVmovupd, vector(ids[k] = take(operands[k], at)),
                     home(operands[k]));
        }
        for (int k = 0; k < plan[at].operands; k++)
            held[ids[k]].next = next[k + 1];
        if (find(o.out) >= 0)
            held[find(o.out)] = Holder();
        // Each recipe writes its result last, so that may take an operand's place.
        const int out = take(o.out, next[0]);
        held[out].unsaved = true;
        write_recipe(o.op, vector(out), vector(ids[0]), vector(ids[1]), vector(ids[2]));
    }

    void write_recipe(int op, const x86::Vec &out, const x86::Vec &a, const x86::Vec &b,
                      const x86::Vec &c)
    {
        const x86::Vec t = vector(HELD), u = vector(HELD + 1),
                       half = wide ? x86::Vec(t.ymm()) : x86::Vec(t.xmm());
        // AVX-512 compares into a mask register, and AVX into a vector.
        const auto compare = [&](const x86::Vec &left, const Operand &right, Comparison how) {
            PACKED(cmppd, wide ? Operand(x86::k1) : Operand(u), left, right, imm(how));
        };
        const auto blend = [&](const x86::Vec &to, const Operand &yes, const x86::Vec &no) {
            wide ? as.k(x86::k1).emit(Inst::kIdVblendmpd, to, no, yes)
                 : PACKED(blendvpd, to, no, yes, u);
        };
        const auto or_zero = [&](const Operand &yes) {
            wide ? as.k(x86::k1).z().emit(Inst::kIdVmovapd, out, yes) : PACKED(andpd, out, u, yes);
        };
        const auto choose = [&](const x86::Vec &to, const Operand &test, Comparison how,
                                const Operand &yes, const x86::Vec &no) {
            compare(a, test, how);
            blend(to, yes, no);
        };
        const auto round_to = [&](const x86::Vec &from, Rounding how) {
            as.emit(wide ? Inst::kIdVrndscalepd : Inst::kIdVroundpd, out, from, imm(how));
        };
        switch (op) {
        case POISE_OP_ADD: EMIT(add, out, a, b); break;
        case POISE_OP_SUB: EMIT(sub, out, a, b); break;
        case POISE_OP_AND:
        case POISE_OP_MUL: EMIT(mul, out, a, b); break;
        case POISE_OP_DIV: EMIT(div, out, a, b); break;
        case POISE_OP_NEG: PACKED(xorpd, out, a, constant(SIGN)); break;
        case POISE_OP_SQUARE: EMIT(mul, out, a, a); break;
        case POISE_OP_SQRT: PACKED(sqrtpd, out, a); break;
        case POISE_OP_ABS:
            PACKED(andpd, t, a, constant(SIGN));
            PACKED(xorpd, out, a, t);
            break;
        case POISE_OP_MIN:
        case POISE_OP_MAX:
            op == POISE_OP_MIN ? EMIT(min, t, a, b) : EMIT(max, t, a, b);
            choose(out, a, UNORDERED, a, t);
            break;
        case POISE_OP_FLOOR: round_to(a, DOWN); break;
        case POISE_OP_TRUNC:
            round_to(a, TOWARD_ZERO);
            EMIT(add, out, out, constant(ZERO));
            break;
        case POISE_OP_ROUND:
            PACKED(andpd, t, a, constant(SIGN));
            PACKED(orpd, t, t, constant(UNDER_HALF));
            EMIT(add, t, a, t);
            round_to(t, TOWARD_ZERO);
            break;
        case POISE_OP_LT:
        case POISE_OP_LE:
        case POISE_OP_EQ:
            compare(a, b, op == POISE_OP_LT ? LESS : op == POISE_OP_LE ? AT_MOST : EQUAL);
            or_zero(constant(ONE));
            break;
        case POISE_OP_OR:
            EMIT(add, t, a, b);
            EMIT(mul, u, a, b);
            EMIT(sub, out, t, u);
            break;
        case POISE_OP_NOT:
            PACKED(movapd, t, constant(ONE));
            EMIT(sub, out, t, a);
            break;
        case POISE_OP_IF:
            EMIT(sub, t, b, c);
            EMIT(mul, t, a, t);
            EMIT(add, t, c, t);
            choose(t, constant(ZERO), EQUAL, c, t);
            choose(out, constant(ONE), EQUAL, b, t);
            break;
        case POISE_OP_SCALE:
            EMIT(mul, t, a, b);
            compare(a, constant(ZERO), UNEQUAL);
            or_zero(t);
            break;
        case POISE_OP_SIDE: choose(out, a, UNORDERED, b, a); break;
        case POISE_OP_CHECK:
            compare(a, constant(ZERO), UNEQUAL);
            or_zero(constant(NOT_A_NUMBER));
            break;
        case POISE_OP_MASKED:
            compare(c, constant(ZERO), UNEQUAL);
            blend(out, a, b);
            break;
        case POISE_OP_NARROW:
            as.emit(Inst::kIdVcvtpd2ps, half, a);
            as.emit(Inst::kIdVcvtps2pd, out, half);
            break;
        default: PACKED(movapd, out, a);
        }
    }

    void write_stretch(int first)
    {
        const Label again = as.newLabel();
        if (kernel->lanes) {
            as.xor_(lane, lane);
            as.bind(again);
        }
        for (int at = first; at < end; at++)
            write_operation(at);
        for (int id = 0; id < HELD; id++)
            give_up(id);
        if (!kernel->lanes)
            return;
        as.add(lane, vector(0).size());
        as.cmp(lane, LANE_BYTES);
        as.jb(again);
        as.vzeroupper();
    }

    void write_call(int first, const FuncDetail &detail)
    {
        as.mov(x86::gpq(detail.arg(0).regId()), imm(kernel->operations + first));
        as.mov(x86::gpq(detail.arg(1).regId()), imm(kernel->operations + end));
        as.mov(x86::gpq(detail.arg(2).regId()), bank_list);
        as.call(imm(kernel->lanes ? poise_interpret_lanes : poise_interpret));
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

// Debian's archive has these two in a file that reads `stderr` in a way that no shared library may.
const char *asmjit::DebugUtils::errorAsString(Error) noexcept
{
    return "";
}

void asmjit::DebugUtils::assertionFailed(const char *, int, const char *) noexcept
{
    abort();
}

void *poise_assemble(const poise_kernel *kernel, const poise_plan *plan)
{
    CodeHolder code;
    Errors errors;
    void *function = nullptr;
    if (!__builtin_cpu_supports("avx") || code.init(runtime().environment()) != kErrorOk)
        return nullptr;
    code.setErrorHandler(&errors);
    Writer(code, kernel, plan).write_function(runtime().environment());
    return !errors.any && runtime().add(&function, &code) == kErrorOk ? function : nullptr;
}

void poise_release_native(void *code)
{
    runtime().release(code);
}
