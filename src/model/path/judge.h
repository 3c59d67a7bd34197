/* moved */
#include "model/advice/path.h"
