#include "hardware.h"

namespace {
#include "../../kernels/half.cu"
}
