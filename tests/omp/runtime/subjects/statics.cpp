/* Defines a static object for exit.c. Its destructor is registered before main, and so before any
 * driver starts. */
extern "C" void reach_hook(const char *hook);

namespace {
struct Hook {
  ~Hook() { reach_hook("static_object"); }
} hook;
} // namespace
