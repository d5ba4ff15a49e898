// A C++ code with many solves on resident links: free quarks of rising mass, in single precision.
#include <qcu/qcu.h>

#include <complex>
#include <cstdio>
#include <memory>
#include <stdexcept>
#include <vector>

using field = std::vector<std::complex<float>>;

class inverter {
  public:
    inverter(const qcu_context_params &lattice, const qcu_host_system &host) {
        qcu_context *new_context = nullptr;
        qcu_solver *new_solver = nullptr;
        const qcu_status status = qcu_context_create(&new_context, &lattice);
        context.reset(new_context);
        check(status);
        check(qcu_solver_create(context.get(), &host, &new_solver));
        solver.reset(new_solver);
    }

    field solve(const qcu_dirac_params &quark, const field &source) {
        field solution(source.size());
        check(qcu_solver_set_params(context.get(), solver.get(), &quark));
        check(qcu_solver_solve(context.get(), solver.get(), solution.data(), source.data(), nullptr,
                               nullptr));
        return solution;
    }

  private:
    void check(qcu_status status) const {
        if (status != QCU_OK)
            throw std::runtime_error(qcu_message(context.get()));
    }

    std::unique_ptr<qcu_context, void (*)(qcu_context *)> context{nullptr, qcu_context_destroy};
    std::unique_ptr<qcu_solver, void (*)(qcu_solver *)> solver{nullptr, qcu_solver_destroy};
};

int main() try {
    const std::size_t sites = 256;
    field links(36 * sites);
    for (std::size_t n = 0; n < links.size(); ++n)
        links[n] = n % 9 % 4 == 0 ? 1.0F : 0.0F;

    qcu_context_params lattice{};
    qcu_host_system host{};
    for (int &extent : lattice.lattice)
        extent = 4;
    host.links[0] = links.data();
    host.link_layout.precision = host.spinor_layout.precision = QCU_F32;
    host.dirac.normalisation = QCU_MASS_NORMALISATION;
    host.dirac.boundary[3].kind = QCU_BOUNDARY_PERIODIC;

    // A constant source gives 1 / mass.
    inverter free_quarks(lattice, host);
    for (const double mass : {0.5, 1.0, 2.0}) {
        host.dirac.mass = mass;
        std::printf("mass %g: %.4f\n", mass,
                    free_quarks.solve(host.dirac, field(12 * sites, 1)).front().real());
    }
    return 0;
} catch (const std::exception &error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
