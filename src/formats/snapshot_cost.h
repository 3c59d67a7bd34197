/* moved */
#include "formats/snapshot_fields.h"
