/* The memory is that of the Rust ROM. */
INCLUDE memory.x

ENTRY(board_reset)

SECTIONS {
    /* The first stack pointer, and the Thumb address at which the core starts. */
    .vector_table : { LONG(ORIGIN(RAM) + LENGTH(RAM)) LONG(board_reset | 1) } > FLASH
    .text : { *(.text .text.*) } > FLASH
    .rodata : { *(.rodata .rodata.*) } > FLASH
    .data : { *(.data .data.* .bss .bss.*) } > RAM
    /* Nothing unwinds. */
    /DISCARD/ : { *(.ARM.exidx .ARM.exidx.* .ARM.extab .ARM.extab.*) }
}

ASSERT(SIZEOF(.data) == 0, "this board sets up no static variables")
