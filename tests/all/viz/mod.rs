mod pages;
mod sample;
