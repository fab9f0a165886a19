"""Compiles and runs a small function with JAX, on the CPU."""
import jax
import jax.numpy as jnp

print(jax.jit(lambda x: jnp.tanh(x @ x).sum())(jnp.ones((8, 8))))
