#include "hardware.h"

namespace {
#include "../../kernels/kernels.cu"
}
