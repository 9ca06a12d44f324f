/* The codes and options that every format shares. */
#pragma once

#include "worker/wire/codes.h"

#define GB_CORE_CODES(X)                                                                                    \
    X(GB_MALFORMED_TRUNCATED, "malformed.truncated", "The file ends before its content does")               \
    X(GB_MALFORMED_CHECKSUM, "malformed.checksum", "A checksum does not match the content")                 \
    X(GB_MALFORMED_ENCODING, "malformed.encoding", "The text is not valid in its encoding")                 \
    X(GB_MALFORMED_POLICY, "malformed.policy", "The policy file is not valid")                              \
    X(GB_UNSUPPORTED_FORMAT, "unsupported.format", "The format is not one that glovebox reads")             \
    X(GB_UNSUPPORTED_ENCODING, "unsupported.encoding", "The text encoding is not one that glovebox reads")  \
    X(GB_UNSUPPORTED_ENCRYPTED, "unsupported.encrypted", "The content is encrypted")                        \
    X(GB_UNSUPPORTED_METHOD, "unsupported.method", "The compression method is not one that glovebox reads") \
    X(GB_UNSUPPORTED_REQUEST, "unsupported.request", "This format cannot give what was asked for")          \
    X(GB_UNSUPPORTED_SELECTION, "unsupported.selection", "The file has no such member, object or column")   \
    X(GB_UNSUPPORTED_LFS_POINTER, "unsupported.lfs_pointer",                                                \
      "This is a Git LFS pointer, not the file that it stands for")                                         \
    X(GB_UNSAFE_PATH_EXTRACTION, "unsafe_path.extraction",                                                  \
      "A member cannot be written safely beneath the target folder")                                        \
    X(GB_LIMIT_INPUT, "limit.input", "The file is too large")                                               \
    X(GB_LIMIT_EXPANDED, "limit.expanded", "The content expands too far")                                   \
    X(GB_LIMIT_MEMORY, "limit.memory", "Parsing needs too much memory")                                     \
    X(GB_LIMIT_REPORT, "limit.report", "The result is too large")                                           \
    X(GB_LIMIT_OUTPUT, "limit.output", "The data to return is too large")                                   \
    X(GB_LIMIT_MEMBERS, "limit.members", "There are too many members")                                      \
    X(GB_LIMIT_DEPTH, "limit.depth", "Values or groups are nested too deeply")                              \
    X(GB_LIMIT_NESTING, "limit.nesting", "Archives or compression are nested too deeply")                   \
    X(GB_LIMIT_STEPS, "limit.steps", "Rendering takes too many steps")                                      \
    X(GB_LIMIT_TIME, "limit.time", "Parsing takes too long")                                                \
    X(GB_WORKER_CRASH, "worker.crash", "The parser crashed on this file")                                   \
    X(GB_WORKER_VIOLATION, "worker.violation", "The parser made a forbidden system call and was killed")    \
    X(GB_WORKER_KILLED, "worker.killed", "The parser was killed, by the seal or from outside")              \
    X(GB_WORKER_PROTOCOL, "worker.protocol", "The parser sent an answer that breaks the protocol")          \
    X(GB_INPUT_CHANGED, "input.changed", "The file changed while it was being read")                        \
    X(GB_CONTROL_CANCELLED, "control.cancelled", "The job was cancelled")                                   \
    X(GB_CONTROL_HALTED, "control.halted", "The pool was halted")                                           \
    X(GB_POLICY_FORMAT, "policy.format", "The policy does not allow this format")                           \
    X(GB_POLICY_INCOMPLETE, "policy.incomplete",                                                            \
      "Part of the file was not scanned, and the policy requires all of it")                                \
    X(GB_POLICY_HOOK, "policy.install_hook",                                                                \
      "The package runs code when installed, and the policy forbids that")                                  \
    X(GB_NOTE_MORE_FINDINGS, "note.more_findings", "More findings of one code were left out")

#define GB_CORE_OPTIONS(X)                                                      \
    X("to", "json|jsonl|arrow|npy|raw", "the form of the data that read gives") \
    X("shallow", NULL, "list an archive's members without opening them")

GB_CORE_CODES(GB_DECLARE_CODE)
