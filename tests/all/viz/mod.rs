mod api;
mod clients;
mod export;
mod gauge;
mod manual;
mod obligations;
mod pages;
mod sample;
pub mod served;
