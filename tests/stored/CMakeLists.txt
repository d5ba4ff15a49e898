# Files of 2^4 that every later version must read. Never renew them. The gauge files are as version 0.1.0 wrote them; the propagator
# and the eigenvectors are the first of their format.
file(GLOB stored su[23]*)
file(COPY ${stored} DESTINATION ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/stored)
