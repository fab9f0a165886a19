// LLVM's FileCheck library.
#ifndef MLIRSH_WORKER_MLIR_FILECHECK_H
#define MLIRSH_WORKER_MLIR_FILECHECK_H

#include <mlir-c/Support.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  int line, column; ///< From 1.
} MlirshFileCheckPlace;

/// What became of a directive.
typedef struct {
  enum { MlirshMatched, MlirshCaptured, MlirshMissed, MlirshForbidden } kind;
  int checkLine;                   ///< 0 if it is implicit.
  MlirshFileCheckPlace start, end; ///< In the input.
  MlirStringRef variable;          ///< That was captured.
} MlirshFileCheckNote;

/// FileCheck's options. The lists end with a null.
typedef struct {
  const char *const *prefixes;
  const char *const *commentPrefixes;
  const char *const *implicitCheckNot;
  const char *const *defines;
  bool matchFullLines;
  bool strictWhitespace;
  bool ignoreCase;
  bool enableVarScope;
  bool allowUnusedPrefixes;
  bool allowDagOverlap;
  bool notesMatches; ///< Otherwise only failures are noted.
  void (*onNote)(const MlirshFileCheckNote *note, void *userData);
  void *userData;
} MlirshFileCheckConfig;

/// Runs LLVM's FileCheck, which explains a mismatch on standard error.
bool mlirshFileCheck(MlirStringRef checks, MlirStringRef checksName, MlirStringRef input,
                     const MlirshFileCheckConfig *config);

#ifdef __cplusplus
}
#endif
#endif
