/* Defines the constants by which AMD's libm (ocml) selects its code. They ask for full accuracy,
 * and for code that runs on any GPU from gfx900 on. Older GPUs get the same results more slowly. */

#define SETTING __attribute__((weak, address_space(4))) const

SETTING _Bool __oclc_finite_only_opt = 0, __oclc_unsafe_math_opt = 0, __oclc_daz_opt = 0;
SETTING _Bool __oclc_correctly_rounded_sqrt32 = 1;
SETTING int __oclc_ISA_version = 9000;
