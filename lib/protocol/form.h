// What the `emit` query writes.
#ifndef MLIRSH_PROTOCOL_FORM_H
#define MLIRSH_PROTOCOL_FORM_H

typedef enum {
  FORM_LLVM_IR,
  FORM_BITCODE,
  FORM_ASSEMBLY,
  FORM_OBJECT,
  FORM_C,
  FORM_PTX,
  FORM_SPIRV_TEXT,
  FORM_SPIRV,
  FORM_GRAPH,
} Form;

#endif
