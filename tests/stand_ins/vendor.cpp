// A cuBLAS that claims to be release 11, and a BLAS whose product does nothing.

// NOLINTBEGIN(readability-identifier-naming): the vendors' names.
extern "C" int cublasGetProperty(int property, int* value) {
  *value = property == 0 ? 11 : 4;
  return 0;
}

extern "C" void dgemm_() {}
// NOLINTEND(readability-identifier-naming)
