/* The seal: after it a process can only read, write, exit and sigreturn. */
#pragma once

#include "worker/wire/control.h"

/* Settles, once, on a seal that a child of this process can install, and makes sure by trying it in one.
 * False, with errno, if there is none. This process stays unsealed. */
GB_MUST_USE bool gb_seal_prepare(gb_seal_mode wanted, gb_seal_mode *ret_mode);
GB_MUST_USE bool gb_seal_install(gb_seal_mode mode);
/* The bare exit call. libc's _exit is exit_group, which the seal forbids. */
_Noreturn void gb_exit(int status);
