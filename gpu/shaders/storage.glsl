// Loads and stores of vectors and links, in the layout and formats of interface.h.
ARRAY(Complexes, Stored, COMPLEX_BYTES);
ARRAY(Integers2, i64vec2, 16);
ARRAY(Pairs, uvec2, 8);

// Addresses are formed in 64 bits. Component k is then element k * BLOCK from there.
Address vector_address(Address field, Position position, uint site_bytes, uint element_bytes) {
    uint half_index = index_of(position) / 2;
    return field + uint64_t(half_index / BLOCK) * (site_bytes * BLOCK) +
           half_index % BLOCK * element_bytes;
}

Address link_address(Address field, Position position, uint site_bytes, uint element_bytes) {
    uint half_index = index_of(position) / 2, block = half_index / BLOCK * 2 + parity_of(position);
    return field + uint64_t(block) * (site_bytes * BLOCK) + half_index % BLOCK * element_bytes;
}

Complexes vector_at(Address field, Position position) {
    return Complexes(vector_address(field, position, 3 * COMPLEX_BYTES, COMPLEX_BYTES));
}

Vector load_vector(Address field, Position position) {
    Complexes data = vector_at(field, position);
    Vector v;
    EACH(i) v.e[i] = from_stored(data.at[i * BLOCK]);
    return v;
}

void store_vector(Address field, Position position, Vector v) {
    Complexes data = vector_at(field, position);
    EACH(i) data.at[i * BLOCK] = to_stored(v.e[i]);
}

// Matrices are stored column by column, so that every format begins alike.
#define ENTRY(m, k) m.e[(k) % 3][(k) / 3]

Complexes entries_at(Address field, Position position, uint count) {
    return Complexes(link_address(field, position, count * COMPLEX_BYTES, COMPLEX_BYTES));
}

Matrix load_matrix(Address field, Position position) {
    Complexes data = entries_at(field, position, 9);
    Matrix m;
    EACH_OF(k, 9) ENTRY(m, k) = from_stored(data.at[k * BLOCK]);
    return m;
}

void store_matrix(Address field, Position position, Matrix m) {
    Complexes data = entries_at(field, position, 9);
    EACH_OF(k, 9) data.at[k * BLOCK] = to_stored(ENTRY(m, k));
}

Matrix load_su3(Address field, Position position) {
    Complexes data = entries_at(field, position, 6);
    Matrix m = zero_matrix();
    EACH_OF(k, 6) ENTRY(m, k) = from_stored(data.at[k * BLOCK]);
    return complete_su3(m);
}

void store_su3(Address field, Position position, Matrix m) {
    Complexes data = entries_at(field, position, 6);
    EACH_OF(k, 6) data.at[k * BLOCK] = to_stored(ENTRY(m, k));
}

// The gauge field is in fixed point whatever this kernel's precision.
Integers2 gauge_at(Address field, Position position) {
    return Integers2(link_address(field, position, 96, 16));
}

Matrix load_gauge(Address field, Position position) {
    Integers2 data = gauge_at(field, position);
    Matrix m = zero_matrix();
    EACH_OF(k, 6) {
        i64vec2 units = data.at[k * BLOCK];
        ENTRY(m, k) = Complex(from_grid(units.x), from_grid(units.y));
    }
    return complete_su3(m);
}

void store_gauge(Address field, Position position, Matrix m) {
    Integers2 data = gauge_at(field, position);
    EACH_OF(k, 6) data.at[k * BLOCK] = to_integers(exact_mul(two_to(LINK_BITS), ENTRY(m, k)));
}
