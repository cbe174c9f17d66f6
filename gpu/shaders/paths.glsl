// Paths that close a loop with the link from a site along mu, in the field LINKS: the gauge field,
// or for fp32 kernels a copy of it.
Matrix link(int mu, Position position) {
    return FULL != 0 ? load_gauge(LINKS.along[mu], position) : load_su3(LINKS.along[mu], position);
}

// The link from `near` to `far`, which lies one step away along nu with this sign.
Matrix step_link(int nu, int sign, Position near, Position far) {
    Matrix u = link(nu, sign > 0 ? near : far);
    return sign > 0 ? u : dagger(u);
}

// Adds the staple on one side, and with `rectangles` the three that close a 1 x 2 loop there.
Matrix add_planar_staples(Matrix sum, Site site, int mu, int nu, int sign, real plaquette,
                          real rectangle, bool rectangles) {
    Position here = site.position;
    uint ahead = offset(site, mu, 1), up = offset(site, nu, sign);
    Matrix first = step_link(nu, sign, here, here + up), top = link(mu, here + up);
    Matrix middle = scale(plaquette, top), open;
    if (rectangles) {
        Position beyond = neighbour(site, mu, 2);
        Matrix path = dagger(mul(link(mu, here + ahead), step_link(nu, sign, beyond, beyond + up)));
        path = mul(first, mul(top, mul(link(mu, here + ahead + up), path)));
        sum = scale_add(rectangle, complete_su3(path), sum);

        uint up2 = offset(site, nu, 2 * sign);
        path = dagger(step_link(nu, sign, here + ahead + up, here + ahead + up2));
        path = mul(step_link(nu, sign, here + up, here + up2), mul(link(mu, here + up2), path));
        open = mul(first, scale_add(rectangle, complete_su3(path), middle));

        Position behind = neighbour(site, mu, -1);
        path = mul(step_link(nu, sign, behind, behind + up), mul(link(mu, behind + up), top));
        open = scale_add(rectangle, complete_su3(mul(dagger(link(mu, behind)), path)), open);
    } else {
        open = mul(first, middle);
    }
    return mul_add(open, dagger(step_link(nu, sign, here + ahead, here + ahead + up)), sum);
}

Matrix planar_staples(Site site, int mu, real plaquette, real rectangle, bool rectangles) {
    Matrix sum = zero_matrix();
    ROLLED for (int k = 0; k < 3; k++) {
        UNROLLED_IF_NATIVE for (int sign = 1; sign >= -1; sign -= 2) {
            sum = add_planar_staples(sum, site, mu, other_direction(mu, k), sign, plaquette,
                                     rectangle, rectangles);
        }
    }
    return sum;
}

// The 24 paths (nu, rho, mu, -nu, -rho).
Matrix parallelogram_staples(Site site, int mu) {
    Matrix sum = zero_matrix();
    Position here = site.position, end = neighbour(site, mu, 1);
    ROLLED for (int n = 0; n < 24; n++) {
        int nu = other_direction(mu, n / 8), rho = other_direction(mu, (n / 8 + 1 + n / 4 % 2) % 3);
        int nu_sign = 1 - (n & 2), rho_sign = 1 - 2 * (n & 1);
        uint a = offset(site, nu, nu_sign), b = offset(site, rho, rho_sign);
        Matrix path = dagger(step_link(rho, rho_sign, end, end + b));
        path = mul(dagger(step_link(nu, nu_sign, end + b, end + a + b)), path);
        path = mul(step_link(rho, rho_sign, here + a, here + a + b),
                   mul(link(mu, here + a + b), path));
        sum = add(sum, complete_su3(mul(step_link(nu, nu_sign, here, here + a), path)));
    }
    return sum;
}
