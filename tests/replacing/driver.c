/* A library that a plugin bundles. */
__attribute__((visibility("default"))) int DriverVersion(void) { return DRIVER_VERSION; }
