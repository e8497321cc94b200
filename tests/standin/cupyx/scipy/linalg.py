import cupy
import scipy.linalg

solve_triangular = cupy.on_device(scipy.linalg.solve_triangular)
