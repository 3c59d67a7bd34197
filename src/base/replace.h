/* moved */
#include "base/file.h"
