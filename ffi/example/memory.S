/* The Rust ROM's short memcpy and memclr, for the GNU assembler. Without them the linker takes the
 * longer ones from the library. */
.syntax unified
.thumb
#include "../../examples/firmware/src/memory.s"
