/* What the zygote gives up before it forks any worker. */
#pragma once

#include "worker/wire/control.h"

/* Gives up privileges, and enters the namespaces that the host allows; `ret_layers` gets those, as GB_LAYER_*
 * bits. With GB_LAYER_PIDNS, which is tried only if wanted, the next child is the first process of the new
 * namespace. False, with errno, if a privilege could not be given up. */
GB_MUST_USE bool gb_confine(bool wants_pid_namespace, unsigned *ret_layers);
/* Closes every descriptor from `first` up. */
void gb_close_from(int first);
