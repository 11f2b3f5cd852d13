/* R looks for this symbol, and the reference keeps the linker from dropping the Rust library. */
void R_init_methprism_extendr(void *dll);

void R_init_methprism(void *dll) {
    R_init_methprism_extendr(dll);
}
