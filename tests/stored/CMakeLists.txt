# Gauge files of 2^4 as version 0.1.0 wrote them, which every later version must read. Never renew them.
file(GLOB stored su[23]*)
file(COPY ${stored} DESTINATION ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/stored)
