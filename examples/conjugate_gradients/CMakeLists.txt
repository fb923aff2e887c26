cmake_minimum_required(VERSION 3.18)
project(example C)

find_package(xover REQUIRED)
add_executable(conjugate_gradients main.c)
xover_add_kernels(conjugate_gradients SOURCES sparse.c MODULE sparse_module)
