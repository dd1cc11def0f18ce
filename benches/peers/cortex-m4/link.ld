/* The memory of examples/firmware/memory.x. The emulator loads .data, and RAM starts as zeros. */
MEMORY {
    FLASH : ORIGIN = 0x00000000, LENGTH = 1M
    RAM : ORIGIN = 0x20000000, LENGTH = 128K
}

ENTRY(reset)

SECTIONS {
    .vector_table : {
        LONG(ORIGIN(RAM) + LENGTH(RAM))
        LONG(reset | 1)
    } > FLASH
    .text : { *(.text*) } > FLASH
    .rodata : { *(.rodata*) } > FLASH
    .data : { *(.data*) } > RAM
    .bss : { *(.bss*) } > RAM
}
