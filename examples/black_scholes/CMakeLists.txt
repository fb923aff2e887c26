cmake_minimum_required(VERSION 3.18)
project(black_scholes C)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_package(xover REQUIRED)
add_executable(black_scholes main.c kernel.c)
target_link_libraries(black_scholes PRIVATE xover::xover xover::tuner m)

# Embeds the device sources as price_opencl, price_cuda and price_ptx.
xover_add_variants(black_scholes price OPENCL price.cl CUDA price.cu)
