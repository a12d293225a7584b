/* A program that uses certa.dll or certa32.dll as a host such as LabVIEW would. Its argument names what it does, and it
 * prints what it gets. */
#include <certa/certa.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

static uint64_t context;
static char text[65536];

static void print_status(int32_t status) {
  certa_status_name(status, text, sizeof text, NULL);
  printf("%s\n", text);
  if (status != CERTA_OK) {
    certa_error_text(context, text, sizeof text, NULL);
    printf("%s\n", text);
  }
}

static void multiply(void) {
  const double ones[] = {1, 1, 1, 1};
  double product[] = {-7, -7, -7};
  const int32_t status = certa_matmul_f64(context, 2, 2, 1, ones, 4, ones, 2, product, 3);
  printf("[%g, %g] %g\n", product[0], product[1], product[2]);
  print_status(status);
}

/* Its buffers are several times as large as the bridge's window. */
static void sort_large(void) {
  const int64_t count = 5000001;
  double* const numbers = malloc(count * sizeof(double));
  for (int64_t i = 0; i < count; ++i) {
    numbers[i] = (double)(i * 7919 % count);
  }
  uint64_t array = 0;
  uint64_t sorted = 0;
  certa_array_create(context, CERTA_FLOAT64, &count, 1, numbers, count * sizeof(double), &array);
  certa_sort(context, 0, 0, array, &sorted);
  print_status(certa_array_read(context, sorted, numbers, count * sizeof(double)));
  int64_t in_place = 0;
  for (int64_t i = 0; i < count; ++i) {
    in_place += numbers[i] == (double)i;
  }
  printf("%ld in place\n", (long)in_place);
  free(numbers);
}

static void use_each_kind_of_argument(void) {
  const double book[] = {CERTA_EUROPEAN, CERTA_CALL_OPTION, 42, 40, 0.5, 0.1, 0.2};
  double price[3] = {0};
  certa_price(context, "contract,type,spot,strike,expiry,rate,volatility", 1, book, 7, 1e-9, CERTA_GREEKS_NONE, 0,
              price, 3);
  printf("%.6f\n", price[0]);
  uint64_t res64 = 0;
  int32_t verdict = 5;
  certa_mersenne(context, 1277, CERTA_LL, 0, "", &res64, &verdict);
  printf("%08lx%08lx %d\n", (unsigned long)(res64 >> 32), (unsigned long)(res64 & 0xffffffff), verdict);
  /* A relative path must follow the program's working folder. */
  uint64_t matrix = 0;
  SetCurrentDirectoryA("inner");
  print_status(certa_sparse_read(context, "matrice \xc3\xa9.mtx", &matrix));
  print_status(certa_matmul_f64(context, 1, 1, 1, NULL, 1, book, 1, price, 1));
  print_status(certa_matmul_f64(context, 2, 2, 1, book, 4, book, 2, price, 1));
}

static DWORD WINAPI cancel_when_under_way(void* unused) {
  for (double fraction = 0; fraction == 0 || fraction == 1; Sleep(10)) {
    certa_progress(context, &fraction);
  }
  return (DWORD)certa_cancel(context) + (unused != NULL);
}

static void run_long_test(void) {
  uint64_t res64 = 7;
  int32_t verdict = 7;
  print_status(certa_mersenne(context, 1257787, CERTA_PRP, 0, "saved", &res64, &verdict));
  printf("verdict %d\n", verdict);
}

static void time_calls(void) {
  enum { calls = 5000 };
  const double one = 1;
  double product = 0;
  LARGE_INTEGER start;
  LARGE_INTEGER end;
  LARGE_INTEGER rate;
  certa_matmul_f64(context, 1, 1, 1, &one, 1, &one, 1, &product, 1);
  QueryPerformanceCounter(&start);
  for (int call = 0; call < calls; ++call) {
    certa_matmul_f64(context, 1, 1, 1, &one, 1, &one, 1, &product, 1);
  }
  QueryPerformanceCounter(&end);
  QueryPerformanceFrequency(&rate);
  printf("%.1f microseconds a call\n", 1e6 * (double)(end.QuadPart - start.QuadPart) / (double)rate.QuadPart / calls);
}

int main(int argc, char** argv) {
  const char* const what = argc > 1 ? argv[1] : "multiply";
  certa_context_create(argc > 2 ? argv[2] : "auto", 0, 0, CERTA_CHECK_ON, &context);
  if (strcmp(what, "multiply") == 0) {
    multiply();
  } else if (strcmp(what, "sort") == 0) {
    sort_large();
  } else if (strcmp(what, "arguments") == 0) {
    use_each_kind_of_argument();
  } else if (strcmp(what, "cancel") == 0) {
    CreateThread(NULL, 0, cancel_when_under_way, NULL, 0, NULL);
    run_long_test();
  } else if (strcmp(what, "survive") == 0) {
    /* The test ends the server during this call. The old context must stay refused after a new one has been made. */
    run_long_test();
    const uint64_t old = context;
    certa_context_create("cpu", 0, 0, 0, &context);
    multiply();
    context = old;
    multiply();
  } else if (strcmp(what, "doctor") == 0) {
    const int32_t status = certa_doctor_json("auto", text, sizeof text, NULL);
    printf("%d\n%s\n", status, text);
  } else {
    time_calls();
  }
  return certa_context_destroy(context);
}
