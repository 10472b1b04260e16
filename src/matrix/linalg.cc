#include "matrix/linalg.h"

#include <cblas.h>

#include <cmath>
#include <cstdlib>
#include <string_view>

#include "base/hosted.h"
#include "matrix/blas_threads.h"

// LAPACK's Fortran interface; the last arguments are the lengths of the strings.
extern "C" void dsyevd_(const char* job, const char* triangle, const int* order, double* matrix,
                        const int* stride, double* eigenvalues, double* work, const int* work_size,
                        int* integer_work, const int* integer_work_size, int* status, size_t, size_t);
// Only an OpenBLAS that chooses its kernels when it is loaded has these.
extern "C" [[gnu::weak]] void gotoblas_dynamic_quit();
extern "C" [[gnu::weak]] void gotoblas_dynamic_init();

namespace jebena {
namespace {

// An OpenBLAS that is older than the CPU takes it for a Pentium 4, and multiplies far more slowly. Have
// it choose again, unless the user chose.
void MendBlasKernel() {
#ifdef __x86_64__
  constexpr const char* kChoice = "OPENBLAS_CORETYPE";
  if (gotoblas_dynamic_quit == nullptr || gotoblas_dynamic_init == nullptr) return;
  if (std::getenv(kChoice) != nullptr || std::string_view(openblas_get_corename()) != "Prescott") return;
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return;
  setenv(kChoice, __builtin_cpu_supports("avx512vl") ? "SkylakeX" : "Haswell", 1);
  gotoblas_dynamic_quit();
  gotoblas_dynamic_init();
  unsetenv(kChoice);
#endif
}

int blas_threads_at_first = 1;

[[gnu::constructor]] void SetUpBlas() {
  blas_threads_at_first = openblas_get_num_threads();
  openblas_set_num_threads(1);
  MendBlasKernel();
}

template <class T, class BlasGemm>
void CallGemm(BlasGemm gemm, T alpha, View<const T> a, Transpose op_a, View<const T> b, Transpose op_b,
              T beta, View<T> c) {
  const int depth = op_a ? a.rows() : a.cols();
  JEBENA_CHECK(c.rows() == (op_a ? a.cols() : a.rows()) && c.cols() == (op_b ? b.rows() : b.cols()));
  JEBENA_CHECK(depth == (op_b ? b.cols() : b.rows()));
  if (c.empty()) return;
  gemm(CblasRowMajor, op_a ? CblasTrans : CblasNoTrans, op_b ? CblasTrans : CblasNoTrans, c.rows(), c.cols(),
       depth, alpha, a.data(), std::max(a.stride(), 1), b.data(), std::max(b.stride(), 1), beta, c.data(),
       c.stride());
}

}  // namespace

void GiveBackBlasThreads() { openblas_set_num_threads(blas_threads_at_first); }

void Gemm(float alpha, ConstMatrixView a, Transpose op_a, ConstMatrixView b, Transpose op_b, float beta,
          MatrixView c) {
  if (!Hosted::Now() || op_a || b.empty()) return CallGemm(cblas_sgemm, alpha, a, op_a, b, op_b, beta, c);
  // OpenBLAS keeps to the caller's thread for a product of up to this size.
  constexpr int64_t kSerialProducts = 1 << 18;
  const auto rows = static_cast<int>(std::max<int64_t>(kSerialProducts / b.rows() / b.cols(), 1));
  for (int first = 0; first < c.rows(); first += rows) {
    const int count = std::min(rows, c.rows() - first);
    CallGemm(cblas_sgemm, alpha, a.Rows(first, count), op_a, b, op_b, beta, c.Rows(first, count));
  }
}

void Gemm(double alpha, ConstDoubleMatrixView a, Transpose op_a, ConstDoubleMatrixView b, Transpose op_b,
          double beta, DoubleMatrixView c) {
  CallGemm(cblas_dgemm, alpha, a, op_a, b, op_b, beta, c);
}

DoubleMatrix Product(ConstDoubleMatrixView a, Transpose op_a, ConstDoubleMatrixView b, Transpose op_b) {
  DoubleMatrix c(op_a ? a.cols() : a.rows(), op_b ? b.rows() : b.cols());
  Gemm(1.0, a, op_a, b, op_b, 0.0, c);
  return c;
}

SymmetricEigenSolver::SymmetricEigenSolver(int largest_order)
    : work_(1 + 6 * largest_order + 2 * static_cast<size_t>(largest_order) * largest_order),
      integer_work_(3 + 5 * largest_order) {}

bool SymmetricEigenSolver::Solve(DoubleMatrixView matrix, std::span<double> eigenvalues) {
  const int order = matrix.rows(), stride = matrix.stride();
  const int work_size = static_cast<int>(work_.size()), integer_size = static_cast<int>(integer_work_.size());
  JEBENA_CHECK(order > 0 && matrix.cols() == order && eigenvalues.size() == order);
  JEBENA_CHECK(3 + 5 * order <= integer_size);
  for (int r = 0; r < order; ++r) {
    if (!std::ranges::all_of(matrix.Row(r), [](double x) { return std::isfinite(x); })) return false;
  }
  int status = 0;
  dsyevd_("V", "U", &order, matrix.data(), &stride, eigenvalues.data(), work_.data(), &work_size,
          integer_work_.data(), &integer_size, &status, 1, 1);
  // LAPACK's columns are our rows, and its order is ascending.
  std::ranges::reverse(eigenvalues);
  for (int r = 0; r < order / 2; ++r) std::ranges::swap_ranges(matrix.Row(r), matrix.Row(order - 1 - r));
  return status == 0;
}

std::string BlasKernelName() { return openblas_get_corename(); }

}  // namespace jebena
