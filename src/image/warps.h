// Changes to an image that has a row for each x. Beyond its edges, the outermost pixels repeat.
#pragma once

#include "matrix/matrix.h"

namespace jebena {

// Linear interpolation, widened when shrinking so that every pixel counts.
Matrix Resize(const Matrix& image, int width, int height);
// Moves each pixel to the right by `shear` times its height above the middle.
Matrix Slant(const Matrix& image, double shear);
// Makes the writing taller about the middle, and moves it down by a share of the height.
Matrix Zoom(const Matrix& image, double factor, double shift);
// Scales the differences from the mean, within 0 and 1.
void ChangeContrast(double factor, Matrix& image);

}  // namespace jebena
