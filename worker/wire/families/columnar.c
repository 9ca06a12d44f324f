#include "worker/wire/families/columnar.h"
