// The instructions of x86-64 with AVX or AVX-512, for native.cpp.
#include <asmjit/x86.h>

namespace
{

using namespace asmjit;
namespace Inst = x86::Inst;

enum { VECTOR_BYTES = 64 };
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

#define EMIT(name, ...) emit(Inst::kIdV##name##sd, Inst::kIdV##name##pd, __VA_ARGS__)
#define PACKED(name, ...) as.emit(Inst::kIdV##name, __VA_ARGS__)

class Processor
{
  public:
    enum { HELD = 13 };

    static bool is_able()
    {
        return __builtin_cpu_supports("avx");
    }

    Processor(CodeHolder &code, bool in_lanes)
        : as(&code), lanes(in_lanes), wide(lanes && __builtin_cpu_supports("avx512dq"))
    {
    }

    void enter()
    {
        detail.init(FuncSignatureT<void, void *, void *, void *>(), as.environment());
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
        for (int bank = 0; bank < (lanes ? POISE_BANKS : 1); bank++)
            as.mov(banks[bank], x86::ptr(bank_list, bank * (int)sizeof(void *)));
    }

    void leave()
    {
        as.emitEpilog(frame);
    }

    void begin_stretch()
    {
        if (!lanes)
            return;
        as.xor_(lane, lane);
        as.bind(again = as.newLabel());
    }

    void end_stretch()
    {
        if (!lanes)
            return;
        as.add(lane, vector(0).size());
        as.cmp(lane, LANE_BYTES);
        as.jb(again);
        as.vzeroupper();
    }

    void load(int id, int value)
    {
        emit(Inst::kIdVmovsd, Inst::kIdVmovupd, vector(id), home(value));
    }

    void store(int id, int value)
    {
        emit(Inst::kIdVmovsd, Inst::kIdVmovupd, home(value), vector(id));
    }

    void interpret(const poise_operation *first, const poise_operation *end)
    {
        as.mov(x86::gpq(detail.arg(0).regId()), imm(first));
        as.mov(x86::gpq(detail.arg(1).regId()), imm(end));
        as.mov(x86::gpq(detail.arg(2).regId()), bank_list);
        as.call(imm(lanes ? poise_interpret_lanes : poise_interpret));
    }

    void recipe(int op, int result, const int operands[3])
    {
        const x86::Vec out = vector(result), a = vector(operands[0]), b = vector(operands[1]),
                       c = vector(operands[2]);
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

  private:
    x86::Assembler as;
    const bool lanes, wide;
    FuncDetail detail;
    FuncFrame frame;
    Label again;

    x86::Vec vector(int id) const
    {
        return wide    ? x86::Vec(x86::zmm(id))
               : lanes ? x86::Vec(x86::ymm(id))
                       : x86::Vec(x86::xmm(id));
    }

    x86::Mem home(int value) const
    {
        const x86::Gp &bank = banks[value / POISE_BANK_SIZE];
        return lanes ? x86::ptr(bank, lane, 0, value % POISE_BANK_SIZE * LANE_BYTES)
                     : x86::ptr(bank, value * (int)sizeof(double));
    }

    static x86::Mem constant(Constant which)
    {
        return x86::ptr(constant_list, which * VECTOR_BYTES);
    }

    template <typename... Operands> void emit(InstId one, InstId four, const Operands &...operands)
    {
        as.emit(lanes ? four : one, operands...);
    }
};

} // namespace
