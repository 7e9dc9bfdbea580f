/* The kernel maps a program's code 64 KiB at a time. Grouping the library code that `retry true` does
   not execute reduces the number of those ranges that it accesses, and so its page faults. */
SECTIONS {
  .text.cold : {
    *(.text.*8nlohmann* .text.*3CLI* .text.*__format* .text.*9formatter* .text.*9__unicode*)
  }
} INSERT AFTER .text;
