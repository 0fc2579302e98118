// Times QuantLib on two jobs and prints one JSON line for each.
//   heston:      Levenberg-Marquardt fit to the 45 calls of the Heston grid, once per engine,
//                from (v0, kappa, theta, sigma, rho) = (0.09, 1, 0.09, 0.5, -0.2), on price errors
//   implied-vol: one of 1e6 inversions of out-of-the-money prices, 1 to 10 days from expiry
#include <ql/exercise.hpp>
#include <ql/instruments/vanillaoption.hpp>
#include <ql/math/optimization/levenbergmarquardt.hpp>
#include <ql/models/equity/hestonmodelhelper.hpp>
#include <ql/pricingengines/blackformula.hpp>
#include <ql/pricingengines/vanilla/analytichestonengine.hpp>
#include <ql/pricingengines/vanilla/coshestonengine.hpp>
#include <ql/quotes/simplequote.hpp>
#include <ql/termstructures/yield/flatforward.hpp>
#include <ql/time/calendars/nullcalendar.hpp>
#include <ql/time/daycounters/thirty360.hpp>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <random>

using namespace QuantLib;

template <class Job>
double medianSeconds(Job job) {
    std::vector<double> times;
    for (int i = 0; i < 7; ++i) {
        auto start = std::chrono::steady_clock::now();
        job();
        times.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
}

template <class MakeEngine>
void heston(const char* name, MakeEngine makeEngine) {
    Date today(15, January, 2025);
    Settings::instance().evaluationDate() = today;
    Thirty360 days(Thirty360::BondBasis);
    Handle<YieldTermStructure> rate(ext::make_shared<FlatForward>(today, 0.025, days));
    Handle<YieldTermStructure> yield(ext::make_shared<FlatForward>(today, 0.0, days));
    Handle<Quote> spot(ext::make_shared<SimpleQuote>(100.0));
    auto model = [&](double v0, double kappa, double theta, double sigma, double rho) {
        return ext::make_shared<HestonModel>(ext::make_shared<HestonProcess>(rate, yield, spot, v0, kappa, theta, sigma, rho));
    };
    auto truth = ext::make_shared<AnalyticHestonEngine>(model(0.04, 1.5, 0.1, 0.3, -0.5), 192);

    std::vector<ext::shared_ptr<CalibrationHelper>> helpers;
    for (int months : {1, 2, 3, 6, 12})
        for (double strike = 60; strike <= 140; strike += 10) {
            double t = months / 12.0, discount = rate->discount(t), forward = 100 / discount;
            auto side = strike > forward ? Option::Call : Option::Put;
            VanillaOption option(ext::make_shared<PlainVanillaPayoff>(side, strike),
                                 ext::make_shared<EuropeanExercise>(today + months * Months));
            option.setPricingEngine(truth);
            double vol = blackFormulaImpliedStdDev(side, strike, forward, std::max(option.NPV(), 1e-14), discount, 0, 0.2, 1e-14, 500) / std::sqrt(t);
            helpers.push_back(ext::make_shared<HestonModelHelper>(months * Months, NullCalendar(), 100.0, strike,
                Handle<Quote>(ext::make_shared<SimpleQuote>(vol)), rate, yield, BlackCalibrationHelper::PriceError));
        }

    double mae = 0;
    double seconds = medianSeconds([&] {
        auto fitted = model(0.09, 1.0, 0.09, 0.5, -0.2);
        auto engine = makeEngine(fitted);
        for (auto& h : helpers) ext::static_pointer_cast<BlackCalibrationHelper>(h)->setPricingEngine(engine);
        LevenbergMarquardt method(1e-8, 1e-8, 1e-8);
        fitted->calibrate(helpers, method, EndCriteria(400, 40, 1e-8, 1e-8, 1e-8));
        mae = 0;
        for (auto& h : helpers) mae += std::fabs(h->calibrationError()) / helpers.size();
    });
    std::printf("{\"job\": \"heston\", \"engine\": \"%s\", \"seconds\": %.6f, \"mae\": %.2e}\n", name, seconds, mae);
}

template <class Invert>
void impliedVol(const char* name, Invert invert) {
    struct Case { Option::Type side; double strike, price, stdDev; };
    std::mt19937 rng(1);
    std::uniform_real_distribution<> u;
    std::vector<Case> cases(1000000);
    for (auto& c : cases) {
        c.stdDev = (0.08 + 0.5 * u(rng)) * std::sqrt((1 + 9 * u(rng)) / 365);
        c.strike = 5000 * std::exp(c.stdDev * (6 * u(rng) - 3));
        c.side = c.strike > 5000 ? Option::Call : Option::Put;
        c.price = blackFormula(c.side, c.strike, 5000, c.stdDev);
    }
    double worst = 0;
    double seconds = medianSeconds([&] {
        for (auto& c : cases) worst = std::max(worst, std::fabs(invert(c.side, c.strike, c.price) / c.stdDev - 1));
    });
    std::printf("{\"job\": \"implied-vol\", \"engine\": \"%s\", \"seconds\": %.3e, \"worst_relative_error\": %.1e}\n",
                name, seconds / cases.size(), worst);
}

int main() {
    heston("gauss-laguerre-64", [](auto m) { return ext::make_shared<AnalyticHestonEngine>(m, 64); });
    heston("cos", [](auto m) { return ext::make_shared<COSHestonEngine>(m); });
    impliedVol("newton", [](auto side, double strike, double price) {
        return blackFormulaImpliedStdDev(side, strike, 5000, price, 1, 0, Null<Real>(), 1e-14, 200);
    });
    impliedVol("li-rs", [](auto side, double strike, double price) {
        return blackFormulaImpliedStdDevLiRS(side, strike, 5000, price, 1, 0, Null<Real>(), 1, 1e-12, 500);
    });
}
