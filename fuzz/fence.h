/* Catches an extraction that would leave its folder, before the call is made.
 *
 * While the fence is up, each call that opens, makes or removes a name must give one plain name in a folder
 * that is already open, and must follow no link. Calls of that kind cannot climb out of the first folder.
 */
#pragma once

#include <stdbool.h>

void gb_fence_raise(bool raised);
