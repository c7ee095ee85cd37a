/* Suppresses the registration of images with the linker's --wrap, to imitate a program that links
 * libomptarget only for its routines. */

void __wrap___tgt_register_lib(const void *descriptor) { (void)descriptor; }
void __wrap___tgt_unregister_lib(const void *descriptor) { (void)descriptor; }
