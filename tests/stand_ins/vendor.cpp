// A cuBLAS that claims to be release 11.

// NOLINTNEXTLINE(readability-identifier-naming): NVIDIA's name.
extern "C" int cublasGetProperty(int property, int* value) {
  *value = property == 0 ? 11 : 4;
  return 0;
}
