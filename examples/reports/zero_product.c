/* The calls that LabVIEW makes for [1, 1] times a square of ones. They give [2, 2] or a reason, but never [0, 0]. */
#include <certa/certa.h>
#include <stdio.h>

int main(int argc, char** argv) {
  const double ones[] = {1, 1, 1, 1};
  double product[] = {0, 0};
  uint64_t context = 0;

  certa_context_create(argc > 1 ? argv[1] : "auto", 0, 0, CERTA_CHECK_ON, &context);
  const int32_t status = certa_matmul_f64(context, 1, 2, 2, ones, 2, ones, 4, product, 2);
  if (status == CERTA_OK) {
    printf("[%g, %g]\n", product[0], product[1]);
  } else {
    char code[64];
    char text[4096];
    certa_status_name(status, code, sizeof code, NULL);
    certa_error_text(context, text, sizeof text, NULL);
    fprintf(stderr, "%s: %s\n", code, text);
  }
  certa_context_destroy(context);
  return status / 100;
}
