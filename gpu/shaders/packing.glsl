// Links as 21-bit and 16-bit fixed point, for the force's solver, whose time is its memory traffic.
// For fp32 kernels.
//
// A word is read whole as the value in its high bits. Its low bits belong to another value, and
// packing allows for them, so unpacking needs no mask.
const float PACKED_ONE = 2147483648.0 - 131072.0; // leaves room to round up

// The word nearest to the value, of those that end in these low bits.
uint pack_above(float value, uint low, int low_bits) {
    float unit = float(1 << low_bits);
    return uint(int(roundEven((clamp(value, -1, 1) * PACKED_ONE - float(low)) / unit)))
               << low_bits |
           low;
}

uvec2 pack_three(vec3 v) {
    uint last = pack_above(v.z, 0, 10);
    return uvec2(pack_above(v.x, last >> 21, 11), pack_above(v.y, last >> 10 & 0x7ffu, 11));
}

vec3 unpack_three(uvec2 w, float range) {
    precise vec3 v = vec3(ivec3(w, w.x << 21 | (w.y & 0x7ffu) << 10)) * (range / PACKED_ONE);
    return v;
}

uint pack_two(vec2 v) {
    return pack_above(v.x, pack_above(v.y, 0, 16) >> 16, 16);
}

Complex unpack_two(uint w) {
    precise vec2 v = vec2(ivec2(w, w << 16)) * (1 / PACKED_ONE);
    return v;
}

// A column takes 16 bytes.
uvec4 pack_column(Matrix m, int j, float range) {
    return uvec4(pack_three(vec3(m.e[0][j], m.e[1][j].x) / range),
                 pack_three(vec3(m.e[2][j], m.e[1][j].y) / range));
}

void unpack_column(inout Matrix m, int j, uvec4 words, float range) {
    vec3 a = unpack_three(words.xy, range), b = unpack_three(words.zw, range);
    m.e[0][j] = a.xy;
    m.e[1][j] = Complex(a.z, b.z);
    m.e[2][j] = b.xy;
}

Matrix load_packed_su3(Address field, Position position) {
    Quads data = Quads(link_address(field, position, 32, 16));
    Matrix m = zero_matrix();
    EACH_OF(j, 2) unpack_column(m, j, data.at[j * BLOCK], 1);
    return complete_su3(m);
}

void store_packed_su3(Address field, Position position, Matrix m) {
    Quads data = Quads(link_address(field, position, 32, 16));
    EACH_OF(j, 2) data.at[j * BLOCK] = pack_column(m, j, 1);
}

Matrix load_packed_matrix(Address field, Position position) {
    Quads data = Quads(link_address(field, position, 48, 16));
    Matrix m;
    EACH(j) unpack_column(m, j, data.at[j * BLOCK], 2);
    return m;
}

void store_packed_matrix(Address field, Position position, Matrix m) {
    Quads data = Quads(link_address(field, position, 48, 16));
    EACH(j) data.at[j * BLOCK] = pack_column(m, j, 2);
}

// Seven words, as planes of four, two and one.
#define U3_FOUR(field, position) Quads(link_address(field, position, 28, 16)).at[0]
#define U3_TWO(field, position) Pairs(link_address(field, position, 28, 8)).at[2 * BLOCK]
#define U3_ONE(field, position) Words(link_address(field, position, 28, 4)).at[6 * BLOCK]

Matrix load_packed_u3(Address field, Position position) {
    uvec4 four = U3_FOUR(field, position);
    uvec2 two = U3_TWO(field, position);
    Matrix m = zero_matrix();
    EACH_OF(k, 4) ENTRY(m, k) = unpack_two(four[k]);
    EACH_OF(k, 2) ENTRY(m, 4 + k) = unpack_two(two[k]);
    return complete_u3(m, unpack_two(U3_ONE(field, position)));
}

void store_packed_u3(Address field, Position position, Matrix m) {
    uint w[6];
    EACH_OF(k, 6) w[k] = pack_two(ENTRY(m, k));
    U3_FOUR(field, position) = uvec4(w[0], w[1], w[2], w[3]);
    U3_TWO(field, position) = uvec2(w[4], w[5]);
    U3_ONE(field, position) = pack_two(det(m));
}
