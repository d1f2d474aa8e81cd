// A library that a plugin bundles. GCC binds the static of its inline function as unique.
[[gnu::visibility("default")]] inline volatile int& Version() {
  static volatile int version = DRIVER_VERSION;
  return version;
}

extern "C" [[gnu::visibility("default")]] int DriverVersion() { return Version(); }
