#include "worker/wire/families/template.h"
