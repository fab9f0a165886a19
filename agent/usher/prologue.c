// Moving the first instructions of an x86-64 function, to make room for a jump.
#include <capstone/capstone.h>
#include <string.h>

#include "agent/usher/usher.h"

enum {
  FAR_JUMP_BYTES = 14,
  SHORT_BRANCH = 0x70,
  TWO_BYTE_OPCODE = 0x0f,
  LONG_BRANCH = 0x80,
  LONG_JUMP = 0xe9
};

static uint8_t *write_jump(uint8_t *out, uint64_t target) {
  memcpy(out, (uint8_t[]){0xff, 0x25, 0, 0, 0, 0}, FAR_JUMP_BYTES - sizeof target);
  memcpy(out + FAR_JUMP_BYTES - sizeof target, &target, sizeof target);
  return out + FAR_JUMP_BYTES;
}

/// 0 unless it jumps or calls by a distance.
static uint64_t target_of(csh decoder, const cs_insn *instruction) {
  return instruction->id && cs_insn_group(decoder, instruction, X86_GRP_BRANCH_RELATIVE)
             ? instruction->detail->x86.operands[0].imm
             : 0;
}

/// For a tail call of a library's function, in a program built with -fno-plt. It may use r11.
static uint8_t *write_jump_through(uint8_t *out, uint64_t slot) {
  out = mempcpy(out, (uint8_t[]){0x49, 0xbb}, 2); // mov r11, slot
  out = mempcpy(out, &slot, sizeof slot);
  return mempcpy(out, (uint8_t[]){0x41, 0xff, 0x23}, 3); // jmp [r11]
}

/// Writes code that does the same anywhere. Null if there is none.
static uint8_t *move(csh decoder, const cs_insn *instruction, uint8_t *out) {
  if (instruction->id == X86_INS_JMP && strstr(instruction->op_str, "rip"))
    return write_jump_through(out, instruction->address + instruction->size +
                                       instruction->detail->x86.operands[0].mem.disp);
  if (!instruction->id || strstr(instruction->op_str, "rip") ||
      cs_insn_group(decoder, instruction, X86_GRP_CALL))
    return NULL;
  uint64_t target = target_of(decoder, instruction);
  if (!target)
    return mempcpy(out, instruction->bytes, instruction->size);
  if (instruction->id == X86_INS_JMP)
    return write_jump(out, target);
  const uint8_t *opcode = instruction->detail->x86.opcode;
  if (opcode[0] != TWO_BYTE_OPCODE && (opcode[0] & 0xf0) != SHORT_BRANCH)
    return NULL;
  // The opposite condition skips a jump.
  *out++ = SHORT_BRANCH | ((opcode[opcode[0] == TWO_BYTE_OPCODE] & 0xf) ^ 1);
  *out++ = FAR_JUMP_BYTES;
  return write_jump(out, target);
}

bool prologue_move(const uint8_t *function, size_t size, AgentSymbol *symbol) {
  static csh decoder;
  if (!decoder && cs_open(CS_ARCH_X86, CS_MODE_64, &decoder) != CS_ERR_OK)
    return false;
  cs_option(decoder, CS_OPT_DETAIL, CS_OPT_ON);
  cs_option(decoder, CS_OPT_SKIPDATA, CS_OPT_ON);
  cs_insn *instruction = cs_malloc(decoder);
  uint8_t *out = symbol->code;
  uint64_t start = symbol->address, at = start;
  while (out && at < start + JUMP_BYTES)
    out = cs_disasm_iter(decoder, &function, &size, &at, instruction)
              ? move(decoder, instruction, out)
              : NULL;
  uint64_t rest = at;
  // No loop may begin among the moved instructions. A long jump is looked for at every byte.
  for (size_t end = JUMP_BYTES; out && end <= size; end++) {
    int32_t distance = 0;
    memcpy(&distance, function + end - sizeof distance, sizeof distance);
    uint64_t target = rest + end + distance;
    uint8_t opcode = function[end - JUMP_BYTES];
    bool may_jump = opcode == LONG_JUMP || (opcode & 0xf0) == LONG_BRANCH;
    out = may_jump && target > start && target < rest ? NULL : out;
  }
  while (out && at < rest - INT8_MIN && cs_disasm_iter(decoder, &function, &size, &at, instruction))
    if (target_of(decoder, instruction) > start && target_of(decoder, instruction) < rest)
      out = NULL;
  cs_free(instruction, 1);
  return out && write_jump(out, rest);
}
