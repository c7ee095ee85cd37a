/* A kernel that is compiled for one shape of group, which only OpenCL can ask for. */
__attribute__((reqd_work_group_size(64, 2, 1))) kernel void fixed_shape(global unsigned *cell) {
  *cell = 7;
}
