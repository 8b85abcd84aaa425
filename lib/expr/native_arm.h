// The instructions of ARM64, for native.cpp. Lanes go two at a time, in NEON.
#include <asmjit/arm.h>
#include <asmjit/arm/a64assembler.h>

namespace
{

using namespace asmjit;
using Inst = a64::Inst;

enum { VECTOR_BYTES = 16, LARGEST_INDEX = 4095 };

// A call leaves the first alone, and may spoil the others.
const a64::GpX bank_list = a64::x19, banks[POISE_BANKS] = {a64::x9, a64::x10, a64::x11},
               spare = a64::x12, rounds = a64::x13;

class Processor
{
  public:
    /// Of the 24 registers that need no saving, three are for recipes.
    enum { HELD = 21 };

    static bool is_able()
    {
        return true;
    }

    Processor(CodeHolder &code, bool in_lanes) : as(&code), lanes(in_lanes)
    {
    }

    void enter()
    {
        as.stp(a64::x29, a64::x30, a64::ptr_pre(a64::sp, -32));
        as.mov(a64::x29, a64::sp);
        as.str(bank_list, a64::ptr(a64::sp, 16));
        as.mov(bank_list, a64::x0);
    }

    void leave()
    {
        as.ldr(bank_list, a64::ptr(a64::sp, 16));
        as.ldp(a64::x29, a64::x30, a64::ptr_post(a64::sp, 32));
        as.ret(a64::x30);
    }

    void begin_stretch()
    {
        for (int bank = 0; bank < (lanes ? POISE_BANKS : 1); bank++)
            as.ldr(banks[bank], a64::ptr(bank_list, bank * (int)sizeof(void *)));
        as.fmov(whole(ONE), 1.0);
        if (!lanes)
            return;
        as.mov(rounds, LANE_BYTES / VECTOR_BYTES);
        as.bind(again = as.newLabel());
    }

    void end_stretch()
    {
        if (!lanes)
            return;
        for (const a64::GpX &bank : banks)
            as.add(bank, bank, VECTOR_BYTES);
        as.sub(rounds, rounds, 1);
        as.cbnz(rounds, again);
    }

    void load(int id, int value)
    {
        as.ldr(lanes ? a64::Vec(whole(id).q()) : number(id), home(value));
    }

    void store(int id, int value)
    {
        as.str(lanes ? a64::Vec(whole(id).q()) : number(id), home(value));
    }

    void interpret(const poise_operation *first, const poise_operation *end)
    {
        as.mov(a64::x0, imm(first));
        as.mov(a64::x1, imm(end));
        as.mov(a64::x2, bank_list);
        as.mov(spare, imm(lanes ? poise_interpret_lanes : poise_interpret));
        as.blr(spare);
    }

    void recipe(int op, int out, const int operands[3])
    {
        const int a = operands[0], b = operands[1], c = operands[2];
        switch (op) {
        case POISE_OP_ADD: on_numbers(Inst::kIdFadd_v, out, a, b); break;
        case POISE_OP_SUB: on_numbers(Inst::kIdFsub_v, out, a, b); break;
        case POISE_OP_AND:
        case POISE_OP_MUL: on_numbers(Inst::kIdFmul_v, out, a, b); break;
        case POISE_OP_DIV: on_numbers(Inst::kIdFdiv_v, out, a, b); break;
        case POISE_OP_NEG: on_numbers(Inst::kIdFneg_v, out, a); break;
        case POISE_OP_SQUARE: on_numbers(Inst::kIdFmul_v, out, a, a); break;
        case POISE_OP_SQRT: on_numbers(Inst::kIdFsqrt_v, out, a); break;
        case POISE_OP_ABS: on_numbers(Inst::kIdFabs_v, out, a); break;
        case POISE_OP_FLOOR: on_numbers(Inst::kIdFrintm_v, out, a); break;
        case POISE_OP_ROUND: on_numbers(Inst::kIdFrinta_v, out, a); break;
        case POISE_OP_NOT: on_numbers(Inst::kIdFsub_v, out, ONE, a); break;
        // The processor's own minimum orders the two zeros, which the interpreter's does not.
        case POISE_OP_MIN:
        case POISE_OP_MAX:
            on_numbers(Inst::kIdFcmgt_v, MASK, op == POISE_OP_MIN ? b : a,
                       op == POISE_OP_MIN ? a : b);
            on_numbers(Inst::kIdFcmeq_v, TEMPORARY, a, a);
            on_bits(Inst::kIdOrn_v, MASK, MASK, TEMPORARY);
            choose(out, a, b);
            break;
        case POISE_OP_TRUNC:
            on_bits(Inst::kIdEor_v, TEMPORARY, TEMPORARY, TEMPORARY);
            on_numbers(Inst::kIdFrintz_v, out, a);
            on_numbers(Inst::kIdFadd_v, out, out, TEMPORARY);
            break;
        case POISE_OP_LT:
        case POISE_OP_LE:
        case POISE_OP_EQ:
            on_numbers(op == POISE_OP_LT   ? Inst::kIdFcmgt_v
                       : op == POISE_OP_LE ? Inst::kIdFcmge_v
                                           : Inst::kIdFcmeq_v,
                       MASK, b, a);
            on_bits(Inst::kIdAnd_v, out, MASK, ONE);
            break;
        case POISE_OP_OR:
            on_numbers(Inst::kIdFadd_v, TEMPORARY, a, b);
            on_numbers(Inst::kIdFmul_v, MASK, a, b);
            on_numbers(Inst::kIdFsub_v, out, TEMPORARY, MASK);
            break;
        case POISE_OP_IF:
            on_numbers(Inst::kIdFsub_v, TEMPORARY, b, c);
            on_numbers(Inst::kIdFmul_v, TEMPORARY, a, TEMPORARY);
            on_numbers(Inst::kIdFadd_v, TEMPORARY, c, TEMPORARY);
            mask_zeros(a);
            choose(TEMPORARY, c, TEMPORARY);
            on_numbers(Inst::kIdFcmeq_v, MASK, a, ONE);
            choose(out, b, TEMPORARY);
            break;
        case POISE_OP_SCALE:
            on_numbers(Inst::kIdFmul_v, TEMPORARY, a, b);
            mask_zeros(a);
            on_bits(Inst::kIdBic_v, out, TEMPORARY, MASK);
            break;
        case POISE_OP_SIDE:
            on_numbers(Inst::kIdFcmeq_v, MASK, a, a);
            choose(out, a, b);
            break;
        case POISE_OP_CHECK:
            as.mov(spare, imm(Support::bitCast<uint64_t>((double)NAN)));
            as.dup(whole(TEMPORARY), spare);
            mask_zeros(a);
            on_bits(Inst::kIdBic_v, out, TEMPORARY, MASK);
            break;
        case POISE_OP_MASKED:
            mask_zeros(c);
            choose(out, b, a);
            break;
        case POISE_OP_NARROW:
            as.fcvtn(whole(TEMPORARY).s2(), whole(a));
            as.fcvtl(whole(out), whole(TEMPORARY).s2());
            break;
        default: on_bits(Inst::kIdOrr_v, out, a, a);
        }
    }

  private:
    enum { TEMPORARY = HELD, MASK, ONE };

    a64::Assembler as;
    const bool lanes;
    Label again;

    /// A caller expects v8 to v15 to be kept.
    static a64::Vec whole(int id)
    {
        return a64::v(id < 8 ? id : id + 8).d2();
    }

    a64::Vec number(int id) const
    {
        return lanes ? whole(id) : a64::Vec(whole(id).d());
    }

    a64::Mem home(int value)
    {
        const int64_t size = lanes ? VECTOR_BYTES : sizeof(double),
                      offset = value % POISE_BANK_SIZE * (lanes ? (int64_t)LANE_BYTES : size);
        const a64::GpX &bank = banks[value / POISE_BANK_SIZE];
        if (offset <= LARGEST_INDEX * size)
            return a64::ptr(bank, (int32_t)offset);
        as.mov(spare, offset);
        return a64::ptr(bank, spare);
    }

    template <typename... Ids> void on_numbers(InstId instruction, Ids... ids)
    {
        as.emit(instruction, number(ids)...);
    }

    template <typename... Ids> void on_bits(InstId instruction, Ids... ids)
    {
        as.emit(instruction, whole(ids).b16()...);
    }

    void mask_zeros(int id)
    {
        on_bits(Inst::kIdEor_v, MASK, MASK, MASK);
        on_numbers(Inst::kIdFcmeq_v, MASK, id, MASK);
    }

    void choose(int out, int where_masked, int elsewhere)
    {
        on_bits(Inst::kIdBsl_v, MASK, where_masked, elsewhere);
        on_bits(Inst::kIdOrr_v, out, MASK, MASK);
    }
};

} // namespace
